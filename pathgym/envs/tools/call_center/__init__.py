"""CallCenter: settle support tickets by phone."""

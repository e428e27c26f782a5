"""Clinic: carry out drug orders and move patients on, under a checklist."""

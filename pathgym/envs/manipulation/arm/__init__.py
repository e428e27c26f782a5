"""The seven-joint arm that ArmLift and ArmShelf share."""

"""What Clinic's agent has been shown, as numbers."""

from pathgym.envs.tools.clinic.ward import PLACES, Ward

SLOTS = 3
_FEATURES_A_PATIENT = 28


def features(ward: Ward) -> list[float]:
    values: list[float] = []
    others = [other.id for other in ward.others]
    for patient in ward.patients.values():
        read = patient.chart_read
        values += (
            patient.id not in others,
            read,
            read and patient.marked_level == "urgent",
            read and patient.marked_level == "routine",
            read and patient.split,
            read and patient.controlled,
            read and patient.alert == "allergy",
            read and patient.alert == "medication",
            patient.identified,
            patient.allergies_checked,
            patient.interactions_checked,
            patient.alert_checked and patient.unsafe,
            patient.signature_asked,
            patient.unlocked,
            patient.pressed,
            patient.halves_given == 1,
            patient.halves_given >= 2,
            patient.withheld,
            patient.manual_entry,
            patient.note == "given",
            patient.note == "withheld",
            patient.reopened,
            patient.vitals_taken,
            patient.doctor_paged,
            patient.sent_to == PLACES["urgent"],
            patient.sent_to == PLACES["routine"],
            patient.sent_to == PLACES["minor"],
            patient.marked_level == "minor",
        )
    return values + [False] * (_FEATURES_A_PATIENT * SLOTS - len(values))

"""Pick the findings that `--fail-on` names."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from logmap.config.findings import ANY, Alarm, FindingKind
from logmap.errors import InputError
from logmap.report.panel import Panel, Row


def alarms(fail_on: Sequence[str], panel: Panel | None, last: str | None) -> list[str]:
    """Return their sentences. A report of no requests has no `panel`, and no `last` time."""
    wanted = [Alarm.parse(each) for each in fail_on]
    if panel is None:
        is_outage = any(each.kind in (ANY, FindingKind.OUTAGE) for each in wanted)
        return ["No request was logged in the period."] * is_outage
    if panel.needs or not last:
        raise InputError("The logs have no times, which --fail-on needs.")

    def is_raised(alarm: Alarm, row: Row) -> bool:
        age = datetime.fromisoformat(last) - datetime.fromisoformat(row["end"])
        is_recent = alarm.hours is None or age <= timedelta(hours=alarm.hours)
        return alarm.kind in (ANY, row["kind"], row["also"]) and is_recent

    return [row["finding"] for row in panel.rows if any(is_raised(it, row) for it in wanted)]

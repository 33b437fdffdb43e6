"""Short ways to look at a profile."""

from support.programs import cli, cli_json, folded


def write(folder, contents, name="profile"):
    path = folder / name
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def stacks(profile, *arguments):
    return {";".join(frames): weight for frames, weight in folded(profile, *arguments)}


def events(profile, *arguments):
    return {event["name"]: event for event in cli_json("info", profile, *arguments)["events"]}


def rows(*arguments):
    return {row["name"]: row for row in cli_json("report", *arguments)["rows"]}


def warnings(profile, *arguments):
    found = cli_json("info", profile, *arguments)["warnings"]
    return {warning["code"]: warning["message"] for warning in found}


def refusal(*arguments, status=1, **options):
    return cli("info", *arguments, status=status, **options).stderr

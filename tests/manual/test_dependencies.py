"""Holds the other lists of dependencies against build-aux/packages, and the versions together."""

import re

from support.programs import SOURCE, VERSION


def read(path):
    return (SOURCE / path).read_text()


def listed(name):
    """The first name of each line."""
    return set(re.findall(r"^[^#|\s]+", read(f"build-aux/packages/{name}.txt"), re.MULTILINE))


def related(*fields):
    """The packages that these fields of debian/control name."""
    values = re.findall(rf"^(?:{'|'.join(fields)}):((?:\n .*)+)", read("debian/control"),
                        re.MULTILINE)
    return set(re.findall(r"^ ([a-z][^\s,]+)", "".join(values), re.MULTILINE))


def column(number):
    """The packages in a column of the manual's table."""
    table = read("docs/installing.md").split("| Debian and Ubuntu | Fedora |")[1].split("\n\n")[0]
    return {name for row in table.splitlines()[1:]
            for name in re.findall("`(.*?)`", row.split("|")[number])}


def test_debians_relations_are_the_lists():
    building = related("Build-Depends") - {"debhelper-compat"}
    assert building <= listed("run") | listed("package")
    assert {name for name in listed("run") if name.endswith("-dev")} <= building
    assert listed("run") - {"build-essential"} <= building | related("Depends", "Recommends")


def test_the_manual_and_the_readme_name_the_same_packages():
    assert column(2) == listed("run")
    fedora = re.search(r"dnf install ((?:.*\\\n)*.*)", read("README.md"))[1]
    assert set(fedora.split()) - {"\\"} == column(3)


def test_there_is_one_version():
    assert read("debian/changelog").startswith(f"opflame ({VERSION}) ")
    assert re.search('<release version="(.*?)"',
                     read("data/org.opflame.Opflame.metainfo.xml.in"))[1] == VERSION

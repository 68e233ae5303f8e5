import zipfile

from hatchling.builders.wheel import WheelBuilder

from support.server import ROOT


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])

    files = (path for path in ROOT.glob("src/casework/**/*") if path.is_file() and path.suffix != ".pyc")
    wanted = {str(path.relative_to(ROOT / "src")) for path in files if not path.name.startswith(".")}
    assert "casework/py.typed" in wanted
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())

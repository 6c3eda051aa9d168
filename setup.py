from pathlib import Path
from runpy import run_path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithHelp(build_py):
    def run(self):
        super().run()
        root = ROOT if self.editable_mode else Path(self.build_lib)
        build_help = run_path(str(ROOT / "doc" / "build_help.py"))["build_help"]
        build_help(root / "orangecontrib" / "funcboost" / "help")


setup(
    name="Orange3-FuncBoost",
    version="0.2.0",
    description="Learn from curves and explore ECG diagnoses in Orange.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "functional data", "boosting", "naive Bayes", "ECG"],
    python_requires=">=3.12",  # which Orange's installers ship
    packages=find_namespace_packages(include=["orangecontrib.funcboost*"], exclude=["*.help*"]),
    cmdclass={"build_py": BuildWithHelp},
    package_data={"": ["*.svg", "*.ows", "*.md"], "orangecontrib.funcboost": ["datasets/**/*"]},
    install_requires=[
        "orange3>=3.40",
        "AnyQt",
        "numpy",
        "scipy>=1.12",
        "pandas",
        "scikit-learn",
        "joblib>=1.4",
        "xgboost>=1.7",
        "pyqtgraph",
        "matplotlib>=3.7",
        "pydicom>=3",
        "wfdb>=7.2",
        "edfio>=0.4.14",
        "charset-normalizer>=3.3",
        "openpyxl",
    ],
    extras_require={
        "ecg-formats": ["ecgdatakit>=2.0.3"],
        "dask": ["dask[distributed]"],
        "test": ["pytest", "pytest-xdist", "hypothesis", "ruff", "mypy", "build"],
    },
    entry_points={
        "console_scripts": ["funcboost = orangecontrib.funcboost.cli:main"],
        "orange3.addon": ["funcboost = orangecontrib.funcboost"],
        "orange.widgets": ["FuncBoost = orangecontrib.funcboost.widgets"],
        "orange.widgets.tutorials": ["funcboost = orangecontrib.funcboost.tutorials"],
        "orange.canvas.help": ["html-index = orangecontrib.funcboost.widgets:WIDGET_HELP_PATH"],
    },
)

from pathlib import Path

from setuptools import find_namespace_packages, setup

setup(
    name="Orange3-FuncBoost",
    version="0.1.0",
    description="Classify curves and explore ECG diagnoses in Orange.",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "functional data", "boosting", "naive Bayes", "ECG"],
    python_requires=">=3.11",
    packages=find_namespace_packages(include=["orangecontrib.funcboost*"]),
    package_data={"": ["*.svg", "*.ows", "*.csv", "*.md", "*.html", "*.png"]},
    install_requires=[
        "orange3>=3.40",
        "AnyQt",
        "numpy",
        "scipy",
        "wfdb>=7.2",
        "edfio>=0.4",
    ],
    extras_require={
        "ecg-formats": ["ecgdatakit"],
        "dask": ["dask[distributed]"],
        "test": ["pytest", "pytest-xdist", "hypothesis", "ruff", "mypy"],
    },
    entry_points={
        "console_scripts": ["funcboost = orangecontrib.funcboost.cli:main"],
        "orange3.addon": ["funcboost = orangecontrib.funcboost"],
        "orange.widgets": ["FuncBoost = orangecontrib.funcboost.widgets"],
        "orange.widgets.tutorials": ["funcboost = orangecontrib.funcboost.tutorials"],
        "orange.canvas.help": ["html-index = orangecontrib.funcboost.widgets:WIDGET_HELP_PATH"],
    },
)

"""Public data sets by name: found in the folder TRUSTSIM_DATA, or else downloaded."""

import hashlib
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from engines.errors import InputError, unknown
from principals.progress import report
from scenarios.data.formats import File, TableSource, expanded

FOLDER_VARIABLE = "TRUSTSIM_DATA"
MOVIELENS_SITE = "https://files.grouplens.org/datasets/movielens/"
MOVIELENS_FILES = ("u.data", "ratings.dat", "ratings.csv")
GROUPLENS = (
    "MovieLens, by GroupLens Research, University of Minnesota. Cite Harper and Konstan (2015), "
    "The MovieLens Datasets: History and Context. No commercial use without GroupLens' permission."
)


@dataclass(frozen=True)
class Dataset:
    name: str
    description: str
    credit: str
    ratings: str = ""  # File names, in the data set's folder.
    sha256: str = ""  # Of the zip, if there is one to download.
    unzipped: str = ""  # The SHA-256 of the ratings file, where it is known.
    trust: str = ""
    labels: str = ""
    columns: str | None = None
    scale: tuple[float, float, float] | None = None
    peers: bool = False
    fake_label: int = 1  # Of the two in its label file.


SYNTHETIC = Dataset("synthetic", "A generated community that resembles MovieLens 100K", "")
PUBLIC = (
    Dataset("ml-100k", "100,000 film ratings, with titles and genres", GROUPLENS, "u.data",
            "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
            "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490"),
    Dataset("ml-latest-small", "100,836 film ratings in half stars", GROUPLENS, "ratings.csv",
            "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
            "aa289ca83157595d0df6aea1be6a4ded676ddc4385472e8313a8ed9805352646"),
    Dataset("ml-1m", "1 million film ratings", GROUPLENS, "ratings.dat",
            "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"),
    Dataset("ml-10m", "10 million film ratings", GROUPLENS, "ratings.dat",
            "813c411ccb6122564edfe752e7f80c4dcc5aa25fa94c93622f6877a7ba252862"),
    Dataset("ml-25m", "25 million film ratings", GROUPLENS, "ratings.csv",
            "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"),
    Dataset("ml-1m-retimed", "MovieLens 1M with invented times and renumbered items, for scale "
            "tests only", GROUPLENS, "ratings.csv.gz"),
    Dataset("filmtrust", "35,497 film ratings with no times, and 1,853 trust statements",
            "FilmTrust, by Guo, Zhang and Yorke-Smith (2013)", "ratings.txt", trust="trust.txt"),
    Dataset("ciaodvd", "72,665 DVD ratings, and 40,133 trust statements",
            "CiaoDVD, by Guo, Zhang, Thalmann and Yorke-Smith (2014)", "movie-ratings.txt",
            trust="trusts.txt", columns="user,item,_,_,rating,timestamp"),
    Dataset("amazon-labelled", "51,346 product ratings with no times, and spammer labels",
            "Amazon reviews with spammer labels, as distributed with SDLib", "profiles.txt",
            labels="labels.txt"),
    Dataset("jester-excerpt", "38,217 joke ratings on a continuous scale", "Jester, UC Berkeley",
            "jester_ratings.csv"),
    Dataset("bitcoin-otc", "35,592 ratings of traders by traders, from -10 to 10, and fraud labels",
            "Bitcoin OTC, by Kumar and others (2016 and 2018), from SNAP", "ratings.csv",
            labels="labels.csv", scale=(-10, 10, 1), peers=True, fake_label=-1),
)  # fmt: skip
DATASETS = {dataset.name: dataset for dataset in (SYNTHETIC, *PUBLIC)}


def dataset_named(source: object) -> Dataset | None:
    return DATASETS.get(source.strip().lower()) if isinstance(source, str) else None


def locate(source: TableSource, part: str) -> tuple[TableSource, Dataset | None]:
    """The table that `source` means, and its data set. `part` is ratings, trust or labels."""
    if not isinstance(source, str | os.PathLike):
        return source, None
    if dataset := dataset_named(source):
        if not (file := getattr(dataset, part)):
            raise InputError(f"The data set {dataset.name} has no {part} file.")
        path = _find(dataset, file)
        return _unpacked(path) if path.suffix == ".zip" else (path, dataset)
    path = expanded(source)
    if str(source) == path.stem and not os.path.exists(path):  # noqa: PTH110
        raise unknown("file or data set", str(source), DATASETS)
    packed = os.path.isdir(path) or path.suffix.lower() == ".zip"  # noqa: PTH112
    return _unpacked(path) if part == "ratings" and packed else (path, None)


def _find(dataset: Dataset, file: str) -> Path:
    name = f"{dataset.name}.zip"
    if folder := os.environ.get(FOLDER_VARIABLE):
        if (path := expanded(folder) / dataset.name / file).is_file():
            return path
        if dataset.sha256 and (path := expanded(folder) / name).is_file():
            return path
    if not dataset.sha256:
        raise InputError(
            f"{dataset.name} has no download. Set {FOLDER_VARIABLE} to a folder that holds "
            f"{dataset.name}/{file}."
        )
    import pooch

    url, cache, bar = MOVIELENS_SITE + name, pooch.os_cache("trustsim"), _Bar(f"Downloading {name}")
    try:
        return Path(pooch.retrieve(url, f"sha256:{dataset.sha256}", name, cache, progressbar=bar))
    except (OSError, ValueError) as error:
        cause = "it arrived incomplete or changed" if type(error) is ValueError else error
        raise InputError(
            f"Could not download {url}: {cause}. Try again, or fetch the zip and give its path."
        ) from None


@dataclass
class _Bar:
    """Passes on pooch's progress."""

    task: str
    total: int = 0
    done: int = 0

    def update(self, size: int = 0) -> None:
        self.done += size
        report(self.task, min(self.done, self.total), self.total)

    reset = close = update


def _unpacked(path: Path) -> tuple[File, Dataset | None]:
    """The ratings in a zip or folder, and the data set whose checksum they have."""
    if path.is_dir():
        files: list[File] = [path / name for name in MOVIELENS_FILES if (path / name).is_file()]
        if not files and any(path.glob("*.parquet")) | any(path.glob("*=*/*.parquet")):
            return path, None
    else:
        try:
            with zipfile.ZipFile(path) as archive:
                names = [n for n in archive.namelist() if n[:8] != "__MACOSX" and n[-1] != "/"]
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read {path} as a whole zip: {error}") from None
        known = [name for name in names if name.rpartition("/")[2] in MOVIELENS_FILES]
        files = [zipfile.Path(path, name) for name in known or names]
    if len(files) != 1:
        raise InputError(
            f"{path} does not hold exactly one of {', '.join(MOVIELENS_FILES)}: give the path of "
            "the ratings file itself."
        )
    with (files[0] if path.is_dir() else path).open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
    return files[0], next((d for d in DATASETS.values() if digest in (d.sha256, d.unzipped)), None)

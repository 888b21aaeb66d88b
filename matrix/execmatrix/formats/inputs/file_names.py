"""What the name of a file or folder says about whether it holds results."""

import re
from pathlib import PurePosixPath

from execmatrix.formats.registry import SIGNATURES, added_signatures

# These may be reports even if they are empty or garbled.
_REPORT_ENDINGS = (
    ".xml",
    ".json",
    ".jsonl",
    ".ndjson",
    ".junit",
    ".tap",
    ".sarif",
    ".ctrf",
    ".trx",
)
_ONLY_A_REPORT = (
    r"(?i:.*\.(?:junit|tap|sarif|ctrf|trx)|(?:.*[-_.])?junit(?:[-_.].*)?\.xml"
    r"|(?:.*[-_.])?(?:ctrf|sarif)(?:-report)?\.json|results?\.jsonl)|TEST-.*\.xml"
)
_RESULT_WORD = r"(?i)(?:.*[-_.])?(?:junit|tap|tests?|results?|reports?)(?:[-_.].*)?"
# Coverage, and settings that may hold comments.
_SELDOM_A_REPORT = (
    r"(?i)(?:coverage(?:-final|-summary|\.cobertura)?|cobertura(?:-coverage)?|clover|jacoco\w*"
    r"|[tj]sconfig(?:\..*)?|\.eslintrc|\.?devcontainer)\.(?:xml|json)"
)
_COMPRESSED = r"(?i)\.(?:gz|bz2|xz|zstd?|lz4|lzma|lz|br|z)$"
_ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".7z", ".rar")
_LOG_OR_DUMP = r"(?i).*\.(?:log(?:\.\d+)?|lcov|info|sql|csv|dmp|img|pkg\.tar)|core(?:\..*\d)?"
# An archive of what was built, by its name, version or platform.
_PRODUCT = (
    r"(?i)(?:app|dist|release|bundle|image|rootfs|src|sources?|vendor|deps|cache"
    r"|.*[-_.](?:v?\d+\.\d+\.\d+|amd64|arm64|aarch64|x86_64)(?:[-_.].*)?)\.(?:tar|tzst|7z|rar)"
)
_PROGRAM_DATA = (
    r"(?i)(?:.*/)?(?:(?:logs?|_?locales?|i18n|l10n|lang|translations|(?:__)?mocks(?:__)?)/.*"
    r"|(?:.*[-_.])?(?:app|server|access|debug|history|logs?)\.(?:jsonl|ndjson)"
    r"|(?:errors?|messages|strings|[45]\d\d|[a-z]{2}[-_](?-i:[A-Z]{2})"
    r"|ar|cs|da|de|el|en|es|fi|fr|he|hi|hu|ja|ko|nb|nl|pl|pt|ro|ru|sv|th|tr|uk|vi|zh)\.json)"
)

# Prose and source code may quote a report, and packages may hold samples.
_NEVER_A_REPORT = frozenset(
    """
    md rst adoc html htm xhtml css map svg svgz pdf yml yaml toml ipynb patch diff snap
    py pyi pyc js mjs cjs jsx ts tsx sh bash bats ps1 t pl pm rb php go rs java kt cs c h cc cpp hpp
    gcov png jpg jpeg gif webp ico mp4 webm woff woff2 ttf class o a so dll exe wasm
    jar war ear aar hpi jmod whl egg conda nupkg snupkg gem crate deb rpm apk aab ipa vsix xpi crx
    docx xlsx pptx odt ods odp epub npz
    """.split()  # noqa: SIM905
)
_FOLDERS_WITHOUT_RESULTS = frozenset(
    """
    .git .hg .svn .bzr .jj _darcs CVS .idea .vscode .vs .devcontainer __MACOSX
    .venv site-packages dist-packages conda-meta node_modules bower_components .eggs
    __pycache__ .hypothesis .nyc_output .npm .yarn .pnpm-store .gradle .m2 .cargo .rustup .nuget
    .terraform .next .turbo
    """.split()  # noqa: SIM905
)
# tox and nox have reports written into an environment, so only these parts of it are passed over.
ENVIRONMENT_FOLDERS = frozenset({"bin", "lib", "lib64", "include", "share", "etc", "man", "ssl"})


def decompressed(name: str) -> str:
    """`junit.xml` for `junit.xml.gz`."""
    return re.sub(_COMPRESSED, "", name)


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_ENDINGS) or decompressed(name) != name


def is_log_or_dump(name: str) -> bool:
    """Whether this is plainly no report, for want of a look inside."""
    name = decompressed(name)
    is_product = re.fullmatch(_PRODUCT, name) and not speaks_of_results(name)
    return bool(is_product or re.fullmatch(_LOG_OR_DUMP, name)) or is_seldom_a_report(name)


def is_never_a_report(name: str) -> bool:
    """Also true of macOS's companion files, and of the drafts that editors and we leave."""
    _, dot, ending = decompressed(name).lower().rpartition(".")
    is_draft = name.startswith(".") and ending in ("tmp", "swp")
    # detect-secrets keeps what a project has accepted in the form of its report.
    if is_draft or name.startswith("._") or name == ".secrets.baseline":
        return True
    return bool(dot) and ending in _NEVER_A_REPORT and not _has_suffix_of_a_format(name)


def is_yaml(name: str) -> bool:
    has_ending = decompressed(name).lower().endswith((".yml", ".yaml"))
    return has_ending and not name.startswith("._") and not _has_suffix_of_a_format(name)


def is_named_as_data(route: tuple[str, ...]) -> bool:
    """Whether the path is that of a program's log, translations or sample answers."""
    path = "/".join(route[-3:])
    return bool(re.fullmatch(_PROGRAM_DATA, path)) and not speaks_of_results(route[-1])


def is_seldom_a_report(name: str) -> bool:
    return bool(re.fullmatch(_SELDOM_A_REPORT, name))


def may_be_a_report(name: str) -> bool:
    is_usual = name.lower().endswith(_REPORT_ENDINGS) and not is_seldom_a_report(name)
    return is_usual or _has_suffix_of_a_format(name)


def must_be_a_report(name: str) -> bool:
    return bool(re.fullmatch(_ONLY_A_REPORT, name)) or _has_suffix_of_a_format(name)


def _has_suffix_of_a_format(name: str) -> bool:
    signatures = (*SIGNATURES.values(), *added_signatures().values())
    suffixes = tuple(suffix.lower() for each in signatures for suffix in each.suffixes)
    return decompressed(name).lower().endswith(suffixes)


def speaks_of_results(name: str) -> bool:
    return bool(re.fullmatch(_RESULT_WORD, name))


def holds_no_results(folder: str) -> bool:
    """Whether a folder belongs to version control, an editor, installed packages or a cache."""
    return folder in _FOLDERS_WITHOUT_RESULTS or (folder[0] == "." and folder.endswith("cache"))


def is_unwanted_folder(folder: PurePosixPath) -> bool:
    """Projects keep their own output in `.cache` too, beside a subfolder for each tool."""
    if folder.parent.name == ".cache":
        return not speaks_of_results(folder.name)
    return folder.name != ".cache" and holds_no_results(folder.name)

"""A folder of Parquet tables that change together, by renaming the manifest that names them."""

import io
import os
import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from zlib_ng import zlib_ng

from logmap.errors import InputError, input_errors, output_errors
from logmap.files.locks import locked
from logmap.files.permissions import PRIVATE, give_to_folder_owner
from logmap.files.publish import Drafts, write_synced
from logmap.state.facts import Facts
from logmap.threads import map_ahead

VERSION = 2
MANIFEST = "manifest.json"
PRIVATE_FOLDER = 0o700
CHECKED_AT_ONCE = 8 << 20
WRITERS = 4
READ_AHEAD = ".ahead"
"""Ends the name of a table that every run needs, which is read while the run starts."""


class StoredTable(msgspec.Struct, frozen=True):
    file: str
    crc32: int


class Manifest(msgspec.Struct):
    version: int
    tables: dict[str, StoredTable] = {}
    facts: dict[str, Any] = {}
    """As JSON, since their type depends on the version."""


class StateError(InputError):
    """The state is damaged, or is from a newer logmap. It is left as it is."""


class Store:
    """Tables and facts. Changes are staged in memory until `commit`."""

    def __init__(self, folder: Path | None = None, is_read_only: bool = False) -> None:
        """With no folder, or if it is read-only, a commit writes nothing."""
        self._folder, self._is_read_only = folder, is_read_only
        manifest = _load(folder) if folder else Manifest(VERSION)
        self._stored = manifest.tables
        self._staged: dict[str, pl.DataFrame] = {}
        self.lock = threading.RLock()
        """Held by a thread that stages and commits while others may."""
        # Another thread does this while the scanner is imported, which keeps only one core busy.
        thread = ThreadPoolExecutor(1)
        self._checked = thread.submit(_check, folder, [*self._stored.values()]) if folder else None
        self._ahead = {
            stored.file: thread.submit(self._read_checked, folder / stored.file)
            for name, stored in self._stored.items()
            if folder and name.endswith(READ_AHEAD)
        }
        thread.shutdown(wait=False)
        try:
            facts = self._migrated(manifest) if manifest.version < VERSION else manifest.facts
            self.facts = msgspec.convert(facts, Facts)
        except (msgspec.ValidationError, KeyError) as error:
            raise _damaged(folder, f"{MANIFEST} can't be read ({error})") from None

    def _migrated(self, manifest: Manifest) -> dict[str, Any]:
        """Stage all the tables in today's form, and return the facts in it."""
        from logmap.state.migrations import MIGRATIONS

        facts, tables = manifest.facts, {name: self._read_stored(name) for name in self._stored}
        for version in range(manifest.version, VERSION):
            facts, tables = MIGRATIONS[version](facts, tables)
        self._stored, self._staged = {}, tables
        return facts

    def names(self, prefix: str) -> list[str]:
        return sorted(name for name in {*self._stored, *self._staged} if name.startswith(prefix))

    def _refuse_damage(self) -> None:
        if self._checked:
            self._checked.result()

    def _read_checked(self, path: Path) -> pl.DataFrame:
        """Polars never sees a damaged file, on which it may panic."""
        self._refuse_damage()
        with input_errors(path):
            return pl.read_parquet(path, glob=False)

    def read(self, name: str) -> pl.DataFrame | None:
        self._refuse_damage()
        if (staged := self._staged.get(name)) is not None:
            return staged
        return self._read_stored(name) if name in self._stored else None

    def file_of(self, name: str) -> str | None:
        """The name of a table's file, which is new for each content. None until committed."""
        stored = None if name in self._staged else self._stored.get(name)
        return stored.file if stored else None

    def _read_stored(self, name: str) -> pl.DataFrame:
        assert self._folder
        ahead = self._ahead.pop(file := self._stored[name].file, None)
        return ahead.result() if ahead else self._read_checked(self._folder / file)

    def stage(self, name: str, frame: pl.DataFrame) -> None:
        self._staged[name] = frame

    def drop(self, name: str) -> None:
        self._staged.pop(name, None)
        self._stored.pop(name, None)

    def commit(self) -> None:
        """Write what is staged to new files, and then replace the manifest that names them.

        No file is ever rewritten, so a run that dies leaves only some that nothing names.
        """
        if not (folder := self._folder) or self._is_read_only:
            return
        self._refuse_damage()
        with output_errors(folder):
            written = map_ahead(lambda it: _write(folder, *it), self._staged.items(), WRITERS)
            self._stored |= dict(zip(self._staged, written, strict=True))
            manifest = Manifest(VERSION, self._stored, msgspec.to_builtins(self.facts))
            with Drafts(folder / MANIFEST, PRIVATE) as drafts:
                drafts.add(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
                drafts.commit()
            give_to_folder_owner(folder / MANIFEST)
            self._staged.clear()
            named = {stored.file for stored in self._stored.values()}
            for name in os.listdir(folder):  # noqa: PTH208 (Path is slow, and each site commits)
                is_ours = name.endswith(".parquet") or name.startswith(f".{MANIFEST}.")
                if is_ours and name not in named:
                    (folder / name).unlink()


def _write(folder: Path, name: str, rows: pl.DataFrame) -> StoredTable:
    buffer, file = io.BytesIO(), f"{name}.{secrets.token_hex(4)}.parquet"
    rows.write_parquet(buffer, compression_level=1, statistics=False)
    write_synced(folder / file, content := buffer.getvalue(), PRIVATE)
    give_to_folder_owner(folder / file)
    return StoredTable(file, zlib_ng.crc32(content))


@contextmanager
def open_store(state: Path | None, name: str, dry_run: bool = False) -> Iterator[Store]:
    """The part of a state that one command keeps, locked against other runs."""
    if state is None or (dry_run and not (state / name).exists()):
        yield Store()
        return
    folder = state / name
    with output_errors(state):
        state.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        if not any(state.iterdir()):
            state.chmod(PRIVATE_FOLDER)
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        for path in (folder, *folder.iterdir()):
            give_to_folder_owner(path)
    with locked(folder / "lock", state, f"using the state in {state}"):
        store = Store(folder, is_read_only=dry_run)
        if not (folder / MANIFEST).exists():
            store.commit()  # From now on, tables without a manifest are damage.
        yield store


def _load(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.exists():
        if any(folder.glob("*.parquet")):
            raise _damaged(folder, f"{MANIFEST} is missing")
        return Manifest(VERSION)
    with input_errors(path):
        content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=dict[str, Any]).get("version")
        if isinstance(version, int) and version > VERSION:
            message = (
                f"The state in {folder} has version {version}, and this logmap knows {VERSION}."
            )
            raise StateError(message, "Upgrade logmap, or name another folder with --state.")
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError as error:
        raise _damaged(folder, f"{MANIFEST} can't be read ({error})") from None


def _check(folder: Path, tables: list[StoredTable]) -> None:
    """Raise StateError unless each table's file is whole."""
    buffer = memoryview(bytearray(CHECKED_AT_ONCE))
    for stored in tables:
        with input_errors(path := folder / stored.file):
            if not path.is_file() or _crc32(path, buffer) != stored.crc32:
                raise _damaged(folder, f"{stored.file} is missing or has changed")


def _crc32(path: Path, buffer: memoryview) -> int:
    crc32 = 0
    with io.FileIO(path) as file:
        while size := file.readinto(buffer):
            crc32 = zlib_ng.crc32(buffer[:size], crc32)
    return crc32


def _damaged(folder: Path | None, cause: str) -> StateError:
    hint = "Restore it from a backup, or move it away to start again from the logs on disk."
    return StateError(f"The state in {folder} is damaged: {cause}.", hint)

"""A site's last steps: check its pages against last time's, write them, and tell others."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import polars as pl

from logmap.config.commands import BuildSettings
from logmap.config.option import values_of
from logmap.errors import LogmapError
from logmap.files.permissions import PUBLIC
from logmap.files.publish import Drafts
from logmap.files.s3 import is_s3
from logmap.pages.rules import REASONS, is_withheld, may_be_private
from logmap.progress import Progress
from logmap.publishing.output import Output
from logmap.results import Summary
from logmap.series import rows_where
from logmap.state.published import PUBLISHED, QUEUE, changes, queue_of, queued
from logmap.state.site_state import SiteState
from logmap.urls.site import Site

_ROUTINE = "not_served", "asset", "site_file", "spelling"
_WAYS_OUT = {
    "site_moved": "Build from the logs of its new address.",
    "proxied": "Log X-Forwarded-For, or let --verify see what a stranger is served.",
    "insiders": "The whole site may be behind a login. If it isn't, read more days of logs, or let "
    "--verify see what a stranger is served.",
    "catch_all": "Log the referrer, or add the pages with --crawl or --url-list.",
}
"""What to do when this is the main reason that nothing is listed."""


class NoPagesError(LogmapError):
    """Every URL of a site was left out, or it has none."""


class Publisher:
    """Publishes one site's pages, and records in `summary` what it did."""

    def __init__(
        self,
        site: Site,
        settings: BuildSettings,
        output: Output,
        state: SiteState,
        summary: Summary,
    ) -> None:
        self._site, self._settings, self._output = site, settings, output
        self._state, self._summary = state, summary

    def publish(self, listed: pl.DataFrame, pages: pl.DataFrame, progress: Progress) -> None:
        """Publish those of the `pages` that are `listed`."""
        summary, has_state = self._summary, bool(self._settings.nightly.state)
        if listed.is_empty():
            raise NoPagesError(
                f"There is no page to list for {self._site}.", _why_left_out(summary)
            )
        if has_state:
            self._stage_changes(listed, pages)
        progress.start(f"Writing {self._output.address}")
        with self._sitemap_for_people(listed):
            summary.written, summary.changed, warnings = self._output.replace(
                listed, self._site, summary.dry_run
            )
        summary.warnings += warnings
        if has_state and not summary.dry_run and self._follow_output():
            self._finish(progress)

    @contextmanager
    def _sitemap_for_people(self, listed: pl.DataFrame) -> Iterator[None]:
        """Draft it first and publish it last, so that a failure leaves both sitemaps unchanged."""
        path = self._settings.writing.human
        if not path or self._summary.dry_run:
            yield
            return
        from logmap.sitemap import human

        with Drafts(path, PUBLIC) as drafts:
            drafts.add(path, human.render(listed, self._site, path))
            yield
            drafts.commit()

    def _stage_changes(self, listed: pl.DataFrame, pages: pl.DataFrame) -> None:
        state, notify = self._state, self._settings.publishing.notify
        before = state.read(PUBLISHED)
        after = (
            listed.lazy()
            .select(url=self._site.origin + pl.col("path"), lastmod="lastmod")
            .collect()
        )
        changed = changes(before, after)
        counts = dict(changed["change"].value_counts().iter_rows())
        self._summary.changes = {k: counts.get(k, 0) for k in ("added", "changed", "removed")}

        chosen_by = _fingerprint(self._settings)
        if before is not None and state.facts.chosen_by in (chosen_by, None):
            # The guard must not keep a private page published. An old state's rules were laxer.
            is_excused = is_withheld if state.facts.chosen_by is None else may_be_private
            excused = self._site.origin + rows_where(pages, is_excused)["path"]
            removed = changed.filter(~pl.col("url").is_in(excused.implode()), change="removed")
            self._refuse_mass_removal(len(removed), len(before))
        state.facts.chosen_by = chosen_by
        if before is None or not before.equals(after):
            state.stage(PUBLISHED, after)
        if len(queue := queue_of(state, self._site)) or (notify and len(changed)):
            state.stage(QUEUE, queued(queue, changed, is_adding=notify))

    def _refuse_mass_removal(self, removed: int, published: int) -> None:
        if removed * 2 <= published or self._settings.publishing.force:
            return
        problem = f"This run would remove {removed:,} of the {published:,} published pages."
        causes = _why_left_out(self._summary)
        hint = f"{causes} Check the logs and the site; if it is right, pass --force."
        if not self._summary.dry_run:
            raise LogmapError(problem, hint)
        self._summary.warnings.append(f"{problem} {hint}")

    def _follow_output(self) -> bool:
        """Record the output as the live sitemap. Returns False if it is a preview elsewhere."""
        output, facts = self._output.address, self._state.facts
        address = output if is_s3(output) else str(Path(output).absolute())
        live = facts.output or address
        if live != address and not (
            self._settings.publishing.force or _is_same_or_gone(live, address)
        ):
            self._summary.warnings.append(
                f"The state follows {live}, so {output} isn't recorded as published, and no search "
                "engine is told. If the sitemap has moved, pass --force once."
            )
            return False
        facts.output = address
        return True

    def _finish(self, progress: Progress) -> None:
        """Commit the state, and notify. The sitemap is published, so nothing here fails the run."""
        try:
            self._state.commit()
            if self._settings.publishing.notify:
                self._notify(progress)
        except LogmapError as error:
            warning = f"The sitemap is published, but the state doesn't say so. {error}"
            self._summary.warnings.append(warning)

    def _notify(self, progress: Progress) -> None:
        summary, settings = self._summary, self._settings.publishing
        queue = queue_of(self._state, self._site)
        summary.queued = len(queue)
        if queue.is_empty() or self._settings.preview.testing:
            return
        from logmap.publishing.indexnow import submit

        progress.start("Telling IndexNow")
        key, endpoint = settings.indexnow_key or "", settings.indexnow_endpoint
        urls, output = queue["url"].to_list(), self._output.address
        unsent, problems = submit(urls, self._site, key, output, endpoint)
        summary.notified, summary.queued = len(queue) - len(unsent), len(unsent)
        if problems:
            kept = f"URLs kept for the next run: {len(unsent):,}."
            summary.warnings.append(f"IndexNow {'. It '.join(problems)}. {kept}")
        self._state.stage(QUEUE, queue.filter(pl.col("url").is_in(unsent)))
        self._state.commit()


def _fingerprint(settings: BuildSettings) -> str:
    """A hash of the settings that choose pages. A new one leaves it as it was, until it is set."""
    chosen = {key.name: value for key, value in values_of(settings) if key.option.chooses}
    encoded = msgspec.json.encode(chosen, enc_hook=str, order="sorted")
    return hashlib.sha256(encoded).hexdigest()[:32]


def _is_same_or_gone(live: str, address: str) -> bool:
    try:
        return not is_s3(live) and Path(live).resolve(strict=True) == Path(address).resolve()
    except OSError:
        return True


def _why_left_out(summary: Summary) -> str:
    # Every log has assets and misses, so they are seldom the cause.
    names = sorted(summary.left_out, key=lambda name: name in _ROUTINE)
    causes = [
        f"{summary.left_out[name]:,} {why}" + (f" ({flag})" if flag else "")
        for name in names[:4]
        for why, flag in [REASONS[name]]
    ]
    sentences = [f"Left out: {'; '.join(causes)}."] if causes else []
    sentences += [_WAYS_OUT[name] for name in names[:1] if name in _WAYS_OUT]
    if summary.other_hosts:
        sentences.append(f"The logs name {', '.join(summary.other_hosts)}.")
    if summary.parameters:
        sentences.append(f"The commonest parameters: {', '.join(summary.parameters)}.")
    if summary.outside_period:
        sentences.append(f"--since and --until leave out {summary.outside_period:,} requests.")
    if summary.days is not None:
        sentences.append(f"Days with requests in the window: {summary.days}.")
    sentences += [f"Skipped {name}: {why}." for name, why in list(summary.skipped.items())[:1]]
    return " ".join(sentences + summary.warnings[:1]) or "The inputs hold no request, file or URL."

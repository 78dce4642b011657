"""A refusal may be a 200 with the site's whole template, hardly smaller than a short page."""

import random

import pytest

from tests.support.traffic import DAY, STAFF, TOPICS, crawl, listed, login, visit

TEMPLATE = 7000
SIZES = {f"/{topic}": 7400 + 170 * n for n, topic in enumerate(TOPICS)} | {"/": 11_000}
SITE = [
    login(),
    *(crawl(path, size=size) for path, size in SIZES.items()),
    *(visit(path, n, size=size) for path, size in SIZES.items() for n in range(3)),
]


def closed_later(path, content=9500, notice=TEMPLATE):
    return crawl(path, size=content), visit(path, 70, size=notice, hours=9 * DAY)


def test_pages_that_shrink_to_one_notice_go(verdicts):
    lines = [*SITE, *closed_later("/quiz"), *closed_later("/picnic", 8100, TEMPLATE + 9)]
    assert listed(verdicts(*lines)) == set(SIZES)
    random.Random(1).shuffle(lines)
    assert listed(verdicts(*lines)) == set(SIZES)


def test_a_page_that_has_its_content_again_stays(verdicts):
    lines = [
        line
        for path in ("/quiz", "/picnic")
        for line in (*closed_later(path), visit(path, 71, size=9500, hours=12 * DAY))
    ]
    assert listed(verdicts(*SITE, *lines)) == {*SIZES, "/quiz", "/picnic"}


def test_a_crawler_that_is_shown_a_password_form_is_no_witness(verdicts):
    content = {"/rents": 8300, "/minutes": 10_200, "/gate": TEMPLATE + 200}
    forms = [crawl(path, size=TEMPLATE + len(path)) for path in content]
    inside = [visit(path, STAFF, size=size, hours=1) for path, size in content.items()]
    assert listed(verdicts(*SITE, *forms, *inside)) == set(SIZES)


def test_one_page_goes_alone_if_it_is_far_smaller_than_any_other(verdicts):
    lines = crawl("/tools", size=6000), visit("/tools", STAFF, size=6700, hours=1)
    assert verdicts(*SITE, *lines)["/tools"] == "insiders"


@pytest.mark.parametrize("sent_with", [lambda size: size + 900, lambda size: 3 * size])
@pytest.mark.parametrize("every", [1, 4])
def test_a_toolbar_or_a_lack_of_compression_closes_no_short_page(verdicts, sent_with, every):
    short = {"/map": TEMPLATE, "/hours": TEMPLATE + 20}
    larger = dict(list(SIZES.items())[3::every]) | short
    lines = [visit(path, STAFF, size=sent_with(size), hours=-1) for path, size in larger.items()]
    lines += [crawl(path, size=size) for path, size in short.items()]
    assert listed(verdicts(*SITE, *lines)) == {*SIZES, *short}


def test_a_maintenance_page_that_reached_part_of_the_site_closes_nothing(verdicts):
    reached = {f"/{topic}/{topic}-care": 8000 + 300 * n for n, topic in enumerate(TOPICS[:6])}
    lines = [line for path, size in reached.items() for line in closed_later(path, size, 700)]
    assert listed(verdicts(*SITE, *lines)) == {*SIZES, *reached}


TOOLBAR = [visit(path, STAFF, size=size + 3600, hours=1) for path, size in SIZES.items()][::2]


def test_a_toolbar_on_many_pages_hides_no_members_notice(verdicts):
    content = {"/rents": 11_100, "/minutes": 11_900, "/gate": 12_800, "/busy": 12_300}
    notices = [crawl(path, size=TEMPLATE + len(path)) for path in content]
    members = (STAFF, STAFF, STAFF, 90)  # The last is at an address that never logged in.
    inside = [
        visit(path, member, size=size, hours=1)
        for (path, size), member in zip(content.items(), members, strict=True)
    ]
    assert listed(verdicts(*SITE, *TOOLBAR, *notices, *inside)) == set(SIZES)


def test_short_pages_with_that_toolbar_stay(verdicts):
    short = {"/map": TEMPLATE, "/hours": TEMPLATE + 20, "/fees": TEMPLATE + 30}
    lines = [crawl(path, size=size) for path, size in short.items()]
    lines += [visit(path, STAFF, size=size + 3600, hours=1) for path, size in short.items()]
    assert listed(verdicts(*SITE, *TOOLBAR, *lines)) == {*SIZES, *short}


def test_pages_that_change_to_one_form_go_though_some_pages_are_smaller(verdicts):
    before = {"/quiz": 9500, "/picnic": 7700, "/fair": 8600}
    lines = [line for path, size in before.items() for line in closed_later(path, size, 8010)]
    assert listed(verdicts(*SITE, *lines)) == set(SIZES)


@pytest.mark.parametrize("still_shut", [0, 2])
def test_posts_that_a_password_opens_go_but_a_passing_error_closes_none(verdicts, still_shut):
    content = {"/quiz": 9500, "/picnic": 8100, "/fair": 8600, "/raffle": 9000, "/ball": 9900}
    lines = [line for path, size in content.items() for line in closed_later(path, size, 5000)]
    opened = list(content.items())[still_shut:]
    lines += [visit(path, 70, size=size, hours=30 * DAY) for path, size in opened]
    assert listed(verdicts(*SITE, *lines)) == {*SIZES, *([] if still_shut else content)}


def uncompressed(sizes):
    return [visit(path, 80, size=size * 4, hours=1) for path, size in sizes.items()]


def test_a_lack_of_compression_on_every_page_hides_no_notice(verdicts):
    closed = *closed_later("/minutes"), *closed_later("/budget", 9900)
    assert listed(verdicts(*SITE, *uncompressed(SIZES), *closed)) == {*SIZES}


def test_a_page_that_insiders_favour_goes_though_a_member_elsewhere_saw_it_last(verdicts):
    staff = STAFF, "192.0.2.11"
    reads = [visit("/rota", client, size=9500, hours=n) for n, client in enumerate((*staff, 90))]
    found = verdicts(*SITE, *map(login, staff), crawl("/rota", size=6000), *reads)
    assert listed(found) == {*SIZES}


def sent_a_form(path, client, before, after):
    return (
        crawl(path, size=before),
        login(client, path, 200, size=after),
        visit(path, client, size=after, hours=1),
        visit(path, 95, size=after, hours=2),
    )


@pytest.mark.parametrize("text", [8030, 7500])
def test_pages_that_post_one_form_to_themselves_go_though_one_has_little_text(verdicts, text):
    locked = *sent_a_form("/pegs", 91, 8000, 9900), *sent_a_form("/draw", 92, 8010, text)
    assert listed(verdicts(*SITE, *locked)) == {*SIZES}


@pytest.mark.parametrize(("before", "is_listed"), [(5000, False), (7500, True)])
def test_one_page_that_posts_to_itself_goes_only_if_it_was_bare(verdicts, before, is_listed):
    found = verdicts(*SITE, *sent_a_form("/pegs", 91, before, 9900))
    assert ("/pegs" in listed(found)) == is_listed


def test_articles_that_take_comments_stay(verdicts):
    sizes = enumerate(SIZES.items())
    comments = [sent_a_form(path, 100 + n, size, size + 900) for n, (path, size) in sizes]
    assert listed(verdicts(*SITE, *(line for each in comments for line in each))) == {*SIZES}


def test_the_largest_pages_hold_no_password_form_though_a_login_box_posts_to_them(verdicts):
    lists = *sent_a_form("/kites", 91, 15_740, 19_000), *sent_a_form("/bars", 92, 15_730, 19_600)
    more = {f"/{topic}/care": 7450 + 170 * n for n, topic in enumerate(TOPICS)}
    lines = [crawl(path, size=size) for path, size in more.items()]
    assert listed(verdicts(*SITE, *lines, *lists)) == {*SIZES, *more, "/kites", "/bars"}


@pytest.mark.parametrize("struck_home", [False, True])
def test_a_line_that_the_home_page_answered_too_was_an_error(verdicts, struck_home):
    lines = [*sent_a_form("/pegs", 91, 147, 9900), *sent_a_form("/draw", 92, 147, 8800)]
    lines += [crawl("/rota", size=147), visit("/rota", STAFF, size=9500, hours=1)]
    if struck_home:
        lines += [visit("/", 96, size=120, hours=-1), visit("/", 97, size=SIZES["/"], hours=3)]
    assert listed(verdicts(*SITE, *lines)) == {*SIZES, *(["/pegs", "/draw"] * struck_home)}


@pytest.mark.parametrize(("contents", "verdict"), [((12_000, 15_000), "insiders"), ((12_000,), 1)])
def test_a_topic_with_the_refusal_of_two_closed_siblings_goes_with_them(
    verdicts, contents, verdict
):
    lines = [visit("/topic/9", 700, size=8495)]
    for n, content in enumerate(contents):
        lines += visit(f"/topic/{n}", 701, size=8500 + n), visit(f"/topic/{n}", STAFF, size=content)
    assert verdicts(*SITE, *lines)["/topic/9"] == verdict


def test_a_password_form_may_be_posted_to_its_script_without_the_query(verdicts):
    forums = [crawl(f"/forum.php?id={n}", size=7500 + 400 * n) for n in range(6)]
    locked = crawl("/forum.php?id=9", size=6500), visit("/forum.php?id=9", STAFF, size=9000)
    # Where most pages vary, a size alone shows no refusal.
    varied = [visit(path, 80, size=size + 2 * size % 3000) for path, size in SIZES.items()]
    lines = *SITE, *varied, *forums, *locked, visit("/forum.php?id=9", 700, size=7100, hours=1)
    assert "/forum.php?id=9" in listed(verdicts(*lines))
    assert verdicts(*lines, login(path="/forum.php", status=200))["/forum.php?id=9"] == "insiders"


def test_gates_that_show_each_pages_title_go_together(verdicts):
    gates = {f"/lesson-{topic}": 3000 + 70 * n for n, topic in enumerate(TOPICS[:6])}
    lines = [crawl(path, size=size) for path, size in gates.items()]
    lines += [visit(path, STAFF, size=7000 + 700 * n, hours=1) for n, path in enumerate(gates)]
    lines += [visit(path, 90, size=size, hours=2) for path, size in gates.items()]
    lines += [crawl(f"/unopened-{topic}", size=3030 + 90 * n) for n, topic in enumerate(TOPICS[:4])]
    assert listed(verdicts(*SITE, *lines)) == set(SIZES)


@pytest.mark.parametrize("lessons", [0, 5])
def test_a_cache_that_compresses_only_for_strangers_is_no_gate_and_hides_none(verdicts, lessons):
    rng = random.Random(3)
    walks = {f"/walks/{it}-{n}": 4000 + 190 * n + 47 * len(it) for n, it in enumerate(TOPICS * 2)}
    public = walks | {f"/guides/{it}": 13_000 + 400 * n for n, it in enumerate(TOPICS[:10])}
    gates = {f"/lesson-{topic}": 2000 + 30 * n for n, topic in enumerate(TOPICS[:lessons])}
    opened = {it: int(size * rng.uniform(3, 4)) for it, size in walks.items()}
    opened |= {path: 19_000 + 2100 * n for n, path in enumerate(gates)}
    opened |= {f"/rota/{topic}": 22_000 + 900 * n for n, topic in enumerate(TOPICS)}
    lines = [visit(path, STAFF, size=size, hours=-1) for path, size in opened.items()]
    for path, size in (public | gates).items():
        lines += [crawl(path, size=size), *(visit(path, n, size=size) for n in range(3))]
    assert listed(verdicts(login(), *lines)) == set(public)


def test_the_shortest_page_stays_if_members_get_about_a_toolbar_more(verdicts):
    lines = crawl("/map", size=6000), visit("/map", STAFF, size=6000 + 4100, hours=1)
    assert "/map" in listed(verdicts(*SITE, *TOOLBAR, *lines))


def test_a_folder_and_its_index_file_are_not_two_pages_with_one_notice(verdicts):
    lines = [
        line for path in ("/shed/", "/shed/index.php") for line in closed_later(path, 9500, 7480)
    ]
    assert "/shed/" in listed(verdicts(*SITE, *lines))


@pytest.mark.parametrize(("others", "are_closed"), [(3, True), (1, False)])
def test_a_known_refusal_closes_pages_of_any_kind_unless_chance_explains_it(
    verdicts, others, are_closed
):
    form = 8500
    albums = [
        visit(f"/album/{n}", who, size=size, hours=hours)
        for n in range(3)
        for who, size, hours in ((700 + n, form + n, 0), (STAFF, 9400 + 900 * n, 1))
    ]
    content = dict(list({"/rota": 7300, "/prices": 9100, "/dates": 9800}.items())[:others])
    lines = [visit(path, STAFF, size=size, hours=-1) for path, size in content.items()]
    lines += [crawl(path, size=form + len(path)) for path in content]
    found = listed(verdicts(*SITE, *albums, *lines))
    assert found == {*SIZES, *(() if are_closed else content)}


def forum(*lines):
    """Threads of 19,000 bytes and more, among smaller pages that vary in size."""
    threads = [crawl(f"/thread/{n}", size=19_000 + 230 * n) for n in range(20)]
    larger = [visit(path, STAFF, size=size + 130 * len(path) ** 2) for path, size in SIZES.items()]
    return *SITE, *larger, *threads, *threads, *lines


@pytest.mark.parametrize(("now", "is_listed"), [(11_500, False), (18_000, True)])
def test_a_page_that_shrinks_far_below_its_siblings_goes(verdicts, now, is_listed):
    found = verdicts(*forum(*closed_later("/thread/30", 19_900, now)))
    assert ("/thread/30" in listed(found)) == is_listed


def test_a_crawler_may_get_a_slightly_shorter_refusal_than_people(verdicts):
    closed = [
        visit(f"/thread/{40 + n}", who, size=size)
        for n in range(3)
        for who, size in ((STAFF, 24_000 + 3000 * n), (700 + n, 11_745))
    ]
    short = crawl("/thread/31", size=13_000)
    found = listed(verdicts(*forum(*closed, crawl("/thread/30", size=11_502), short)))
    assert found & {"/thread/30", "/thread/31"} == {"/thread/31"}


def test_the_home_page_stays_though_its_index_file_once_had_a_bare_answer(verdicts):
    index = [crawl("/index.php", size=11_000)] * 9 + [*closed_later("/index.php", 11_000)]
    assert listed(verdicts(*SITE, *index, *closed_later("/quiz"))) == set(SIZES)

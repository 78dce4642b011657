"""A page is listed once, however many addresses the site's software gives it."""

from itertools import permutations

import pytest

from tests.support.traffic import DAY, TOPICS, crawl, listed, public_site, size_of, visit

SITE = public_site()
PAGES = {"/", *(f"/{topic}" for topic in TOPICS)}
ITEMS = [f"/shop.php?item={n}" for n in range(12)]


def test_a_second_parameter_may_give_only_nearly_the_same_sizes(verdicts):
    posts = [crawl(f"/shop.php?post={n}", size=size_of(item) + 7) for n, item in enumerate(ITEMS)]
    assert listed(verdicts(*public_site(ITEMS), *posts)) == {"/", *ITEMS}


def test_an_item_with_its_shelf_is_listed_only_if_it_never_comes_without(verdicts):
    shelved = {
        f"/shop.php?cat={n % 4}&item={n}": size_of(f"/shop.php?item={n}") + 40 for n in range(13)
    }
    shelves = [f"/shop.php?cat={n}" for n in range(4)]
    lines = [crawl(path, size=size) for path, size in shelved.items()] * 2
    found = verdicts(*public_site([*ITEMS, *shelves]), *lines)
    assert listed(found) == {"/", *ITEMS, *shelves, "/shop.php?cat=0&item=12"}


def test_photos_are_no_copies_of_their_albums_in_a_heavy_template(verdicts):
    albums = {f"/see.php?id={n}": 50_000 + 90 * n for n in range(6)}
    photos = {f"/see.php?id={n % 6}&p={n}": 50_900 - 31 * n for n in range(18)}
    sizes = (albums | photos).items()
    lines = [visit(path, n, size=size, came_from="/oak") for path, size in sizes for n in range(3)]
    assert listed(verdicts(*SITE, *lines)) == {*PAGES, *albums, *photos}


@pytest.mark.parametrize("detour", ["/~account", "/index.php"])
def test_a_mirror_of_the_site_holds_no_page_of_its_own(verdicts, detour):
    mirrored = [crawl(f"{detour}/{name}") for name in [*TOPICS[:11], "larch"]] * 2
    assert listed(verdicts(*SITE, *mirrored)) == PAGES


@pytest.mark.parametrize("folder", ["/story.php/", "/story/"])
def test_a_name_in_a_query_is_a_second_address_of_that_name_in_the_path(verdicts, folder):
    stories = [f"{folder}{topic}-care" for topic in TOPICS[:6]]
    queries = [f"/story.php?name={topic}-care" for topic in TOPICS[:7]]
    lines = [line for path in queries for line in (crawl(path), visit(path, 80, came_from="/oak"))]
    assert listed(verdicts(*public_site(stories), *lines)) == {"/", *stories, queries[-1]}


def test_a_lists_numbered_pages_are_not_its_numbered_items(verdicts):
    pages = [path for n in range(2, 8) for path in (f"/news/{n}", f"/news.php?page={n}")]
    assert listed(verdicts(*public_site(pages))) == {"/", *pages}


@pytest.mark.parametrize("query", ["/advert.php?no=", "/advert?no="])
def test_a_number_in_a_query_is_a_second_address_if_the_path_has_its_size(verdicts, query):
    adverts = [f"/advert/{n}" for n in range(6)]
    copies = [crawl(f"{query}{n}", size=size_of(path) + 2) for n, path in enumerate(adverts)]
    busy_copy = [copies[0]] * 9
    found = verdicts(*public_site(adverts), *copies * 2, *busy_copy)
    assert listed(found) == {"/", *adverts}


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("start", ["/news?", "/list.php?id=4&"])
def test_a_lists_first_page_is_listed_once(verdicts, start, first):
    whole, later = start[:-1], [f"{start}page={first + n}" for n in range(1, 5)]
    again = [crawl(f"{start}page={first}", size=size_of(whole) + 7)] * 9
    assert listed(verdicts(*public_site([whole, *later]), *again)) == {"/", whole, *later}


@pytest.mark.parametrize(("end", "first"), [("/", "1/"), ("", "/1"), ("", "/page/1")])
def test_a_first_page_in_the_path_is_listed_once_but_a_first_item_stays(verdicts, end, first):
    lists = [f"/index.php/tag/{topic}{end}" for topic in TOPICS[:4]]
    again = [crawl(path + first, size=size_of(path)) for path in lists] * 2
    items = [f"/index.php/album{end}", f"/index.php/album/1{end}"]
    assert listed(verdicts(*public_site([*lists, *items]), *again)) == {"/", *lists, *items}


def test_a_list_that_counts_from_zero_has_one_first_page(verdicts):
    sizes = {f"/news?page={n}": size_of("/news") + gap for n, gap in enumerate((0, 40, 900, 3000))}
    lines = [visit(it, n, size=sizes[it], came_from="/news") for it in sizes for n in range(3)]
    found = verdicts(*public_site(["/news"]), *lines)
    assert listed(found) == {"/", "/news", *sizes} - {"/news?page=0"}


def test_a_first_chapter_is_not_judged_by_the_lists_of_another_folder(verdicts):
    lists = [f"/tag/{topic}/" for topic in TOPICS[:4]]
    again = [crawl(f"{path}1/", size=size_of(path)) for path in lists]
    chapter = crawl("/book/1/", size=size_of("/book/") * 1007 // 1000)
    found = verdicts(*public_site([*lists, "/book/"]), *again, chapter, chapter)
    assert listed(found) == {"/", *lists, "/book/", "/book/1/"}


@pytest.mark.parametrize("counts", list(permutations([2, 3, 5])))
def test_the_busiest_of_three_forms_stays(verdicts, counts):
    forms = dict(zip(counts, ["/advert/", "/advert?no=", "/advert.php?no="], strict=True))
    lines = [
        visit(f"{form}{n}", 10 * n + reader, size=size_of(f"/{n}"), came_from="/oak")
        for count, form in forms.items()
        for n in range(6)
        for reader in range(count)
    ]
    assert listed(verdicts(*SITE, *lines)) == {*PAGES, *(f"{forms[5]}{n}" for n in range(6))}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("/advert.php?no={n}", "/advert/{n}", 301),
        ("/advert.php?no={n}", "/advert/{n}", 404),
        ("/story.php?name=on-{topic}", "/story/on-{topic}", 301),
        ("/on-{topic}.php", "/on-{topic}", 301),
        ("/on-{topic}", "/on-{topic}.html", 301),
        ("/on-{topic}", "/index.php/on-{topic}", 301),
        ("/on-{topic}", "/web/on-{topic}", 301),
        ("/On-{topic}", "/on-{topic}", 301),
        ("/on-{topic}", "/On-{topic}", 301),
        ("/shop/{topic}-lamp", "/shop/lamps/{topic}-lamp", 301),
        ("/story/on-{topic}", "/story.php?name=on-{topic}", 301),
        ("/old.php?tid={n}", "/new.php?tid={n}", 301),
        ("/shop.php?item={n}", "/shop.php?product={n}", 301),
    ],
)
def test_a_new_address_is_no_copy_of_a_busier_one_that_is_retired(verdicts, old, new, status):
    lines, current = [], set()
    for n, topic in enumerate(TOPICS[:8]):
        before, after = (form.format(n=n, topic=topic) for form in (old, new))
        size = 9000 + 1300 * n
        lines += [crawl(before, size=size)] * 9 + [crawl(after, size=size, hours=2 * DAY)] * 2
        lines += [crawl(before, status, hours=day * DAY) for day in (2, 3)]
        current.add(after)
    assert listed(verdicts(*SITE, *public_site(hours=3 * DAY), *lines)) == PAGES | current


def test_an_old_copy_does_not_succeed_a_page_that_has_moved(verdicts):
    copy = [crawl("/web/oak", size=size_of("/oak"), hours=day * DAY) for day in (0, 3)]
    moves = [crawl("/oak", 301, hours=day * DAY) for day in (1, 2)]
    assert listed(verdicts(*SITE, *copy, *moves)) == PAGES - {"/oak"}


def test_the_first_of_the_pages_that_a_number_names_is_not_the_front_page(verdicts):
    pages = ["/site.php", *(f"/site.php?page={n}" for n in range(1, 6))]
    assert listed(verdicts(*public_site(pages))) == {"/", *pages}


def test_a_users_own_folder_is_no_mirror(verdicts):
    own = ["/~ann/papers", "/~ann/teaching", "/~ann/talks"]
    assert listed(verdicts(*SITE, *public_site(own), crawl("/~ann/oak"))) == {*PAGES, *own}


@pytest.mark.parametrize(
    ("tab", "pages", "are_pages"), [("source", 3, False), ("source", 1, True), ("history", 3, True)]
)
def test_a_tools_name_below_several_pages_is_a_tab(verdicts, tab, pages, are_pages):
    tabs = [f"/{topic}/{tab}" for topic in TOPICS[:pages]]
    found = verdicts(*SITE, *map(crawl, [*tabs, "/source"]))
    assert listed(found) == {*PAGES, "/source", *(tabs * are_pages)}


def test_a_lists_first_page_is_the_list(verdicts):
    lines = [*public_site(["/news/"]), crawl("/news/page/1/"), crawl("/news/page/2/")]
    assert listed(verdicts(*lines)) == {"/", "/news/", "/news/page/2/"}

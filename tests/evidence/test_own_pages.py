"""A listed URL is a page of its own, and not a soft 404, a copy, a search or a secret link."""

import itertools
import random
import string

import pytest

from tests.support.helpers import BASE, line
from tests.support.traffic import STAFF, TOPICS, crawl, listed, login, public_site, size_of, visit

SITE = public_site()
PAGES = {"/", *(f"/{topic}" for topic in TOPICS)}


@pytest.mark.parametrize("jitter", [0, 9])
def test_soft_404s_are_known_by_their_size(verdicts, jitter):
    real = [f"/item/{n}" for n in range(8)]
    missing = [crawl(f"/item/{n}", size=2400 + n % (jitter + 1)) for n in range(20, 40)]
    assert listed(verdicts(*public_site(real), *missing)) == {"/", *real}


def test_a_page_that_became_a_soft_404_goes_and_one_that_was_one_stays(verdicts):
    real = [f"/item/{n}" for n in range(8)]
    missing = [crawl(f"/item/{n}", size=2400, hours=n) for n in (0, *range(20, 99, 9))]
    early = crawl("/item/1", size=2400, hours=-99)
    found = verdicts(*public_site(real, hours=-1), *missing, early)
    assert (found["/item/0"], found["/item/1"]) == ("copy", 5)


def test_a_soft_404_is_one_under_any_spelling(verdicts):
    real = [f"/item/{n}" for n in range(8)]
    missing = [crawl(f"/item/{n}{end}", size=2400) for n in range(20, 40) for end in ("", "", "/")]
    assert listed(verdicts(*public_site(real), *missing)) == {"/", *real}


def test_a_visitor_who_leaves_before_the_first_byte_changes_nothing(verdicts):
    left = [visit(path, 900, hours=-1, size="0") for path in PAGES]
    staff = [login(), *(visit(path, STAFF, hours=-2) for path in PAGES)]
    assert listed(verdicts(*SITE, *left, *staff)) == PAGES


def test_pages_that_are_blank_for_strangers_are_withheld(verdicts):
    secret = "/payroll.php", "/rota.php"
    strangers = [crawl(path, size="0") for path in secret]
    staff = [login(), *(visit(path, STAFF, hours=1) for path in secret)]
    assert listed(verdicts(*SITE, *strangers, *staff)) == PAGES


def test_a_home_page_whose_size_drifts_is_known_under_made_up_addresses(verdicts):
    home = [visit("/", n, size=52_000 + 9 * n, hours=1, came_from="/oak") for n in range(99)]
    words = [f"/{first}/{second}" for first, second in itertools.pairwise(TOPICS)]
    copies = [visit(path, 700, size=52_000 + 41 * n) for n, path in enumerate(words)]
    assert listed(verdicts(*SITE, *home, *copies)) == PAGES


@pytest.mark.parametrize("stray", ["/oak/", "/Oak", "/index.php/oak", "/oak)", "/oak."])
def test_a_stray_spelling_does_not_replace_or_join_the_usual_one(verdicts, stray):
    more = [visit("/oak", n, came_from="/") for n in range(9)]
    strays = [visit(stray, n, size=size_of("/oak") + 900) for n in range(2)]
    assert listed(verdicts(*SITE, *more, *strays)) == PAGES


def test_pages_of_one_template_may_share_a_size(verdicts):
    items = [f"/item/{n}" for n in range(10, 40)]
    alike = [visit(path, n, size=9000, came_from="/ferns") for n, path in enumerate(items)]
    assert listed(verdicts(*SITE, *alike)) == PAGES | set(items)


def test_sizes_that_never_vary_are_no_evidence(verdicts):
    assert len(listed(verdicts(*(line(f"/item/{n}") for n in range(30))))) == 30


def test_downloads_that_were_cut_short_make_no_twins(verdicts):
    cut_short = [
        visit(path, 77, size=3351, hours=-9 * n) for n, path in enumerate(sorted(PAGES), 1)
    ]
    assert listed(verdicts(*SITE, *cut_short)) == PAGES


@pytest.mark.parametrize("size", [size_of("/"), size_of("/about.html"), 2, 70_000])
@pytest.mark.parametrize(
    "made_up",
    [
        "/?p=999999",
        "/about.html?id=18005550100",
        "/index.php/buy-cheap-pills",
        "/about.html/buy-cheap-pills",
        "/about.html;buy=pills",
        "/pills/..%2Fabout.html",
        "/search/buy-cheap-pills/",
        "/%23pills",
    ],
)
def test_one_request_puts_no_made_up_text_in_the_sitemap(verdicts, made_up, size):
    lines = visit("/about.html"), crawl(made_up, size=size, came_from="/about.html")
    assert listed(verdicts(*SITE, *lines)) == PAGES | {"/about.html"}


def test_another_letter_case_with_the_same_size_is_a_copy(verdicts):
    found = verdicts(
        *SITE, visit("/FERNS", size=size_of("/ferns")), visit("/Moss", came_from="/oak")
    )
    assert (found["/FERNS"], found["/ferns"], found["/Moss"]) == ("copy", 4, 1)


@pytest.mark.parametrize(
    "requests",
    [
        [f"/{name}/..%2Findex.html" for name in (".git", "actuator", "solr", "owa", "phpmyadmin")],
        [f"/ferns?id={n}" for n in range(9)],
        [f"{'/' * n}ferns" for n in range(2, 9)],
        [f"/ferns;{n}" for n in range(9)],
    ],
)
def test_a_handful_of_requests_removes_no_page(verdicts, requests):
    copies = [visit(path, 99, size=size_of("/ferns")) for path in requests]
    assert listed(verdicts(*SITE, *copies)) == PAGES


def test_path_info_that_the_site_links_to_names_pages(verdicts):
    paths = [f"/index.php/{topic}" for topic in TOPICS]
    assert listed(verdicts(*public_site(paths))) == {"/", *paths}


@pytest.mark.parametrize(
    "form", ["/oak/reviews/add/", "/post/create", "/app/login.php", "/en/search", "/buscar.php"]
)
def test_forms_and_searches_are_not_content(verdicts, form):
    assert verdicts(*SITE, crawl(form))[form] == "not_content"


@pytest.mark.parametrize("path", ["/tag/search/", "/login-tips", "/create", "/docs/editing"])
def test_a_page_about_such_things_is(verdicts, path):
    assert verdicts(*SITE, crawl(path))[path] == 1


@pytest.mark.parametrize(
    ("letters", "length"),
    [
        (string.digits, 20),
        (string.ascii_lowercase, 24),
        ("0123456789abcdef", 16),
        (string.ascii_letters, 12),
    ],
)
def test_secret_links_show_as_a_family(verdicts, letters, length):
    chance = random.Random(length)
    links = [visit(f"/share/{''.join(chance.choices(letters, k=length))}", n) for n in range(30)]
    assert listed(verdicts(*SITE, *links)) == PAGES


def test_numbers_in_a_series_are_no_tokens(verdicts):
    books = [f"/book/978316148{n:04}" for n in range(30)]
    assert listed(verdicts(*SITE, *map(visit, books))) == PAGES | set(books)


def test_a_file_with_a_hashed_name_is_public_if_crawlers_fetch_it(verdicts):
    public, private = (f"/files/{digit}f3a9c1e7b5d2468ace013579bdf2468.pdf" for digit in "12")
    found = verdicts(*SITE, crawl(public), visit(private))
    assert (found[public], found[private]) == (1, "secret")


def test_a_wikis_titles_are_words_whatever_they_look_like(verdicts):
    titles = [f"/wiki/{title}" for title in (".NET", "Smb.conf", "API", "RSS", "File:Map.png")]
    special = crawl("/wiki/Special:RecentChanges")
    assert listed(verdicts(*public_site(titles), special)) == {"/", *titles}


def test_a_server_that_answers_anything_keeps_the_pages_that_differ(verdicts):
    guesses = "/.env", "/wp-login.php", "/phpmyadmin/", "/old-site"
    found = verdicts(*SITE, *(visit(path, 99, size=900, referrer=BASE) for path in guesses))
    assert listed(found) == PAGES


def test_a_second_parameter_that_gives_the_same_pages_is_left_out(verdicts):
    topics = [f"/topic.php?id={n}" for n in range(9)]
    posts = [
        crawl(f"/topic.php?post={100 + 7 * n + reply}", size=size_of(path))
        for n, path in enumerate(topics)
        for reply in range(2)
    ]
    assert listed(verdicts(*public_site(topics), *posts)) == {"/", *topics}


@pytest.mark.parametrize(("more", "are_pages"), [(60, False), (5000, True)])
def test_a_product_under_its_categories_is_one_page(verdicts, more, are_pages):
    short = [f"/shop/red-{topic}" for topic in TOPICS]
    long = {path.replace("/red", "/garden/red"): size_of(path) + more for path in short}
    crawls = [crawl(path, size=size) for path, size in long.items()]
    found = listed(verdicts(*public_site(short), *crawls))
    assert found == {"/", *short, *(long if are_pages else ())}


def test_what_a_scanner_adds_to_a_number_is_no_page(verdicts):
    pages = [f"/mod.php?choix={n}" for n in range(9)]
    attacks = "3%27A=0", "3%20AND%201=1", "3+union+select+1", "3-buy-pills", "3;SELECT%20*"
    scans = [visit(f"/mod.php?choix={each}", n) for each in attacks for n in range(2)]
    assert listed(verdicts(*public_site(pages), *scans)) == {"/", *pages}


def test_a_page_with_and_without_its_extension_is_listed_once(verdicts):
    assert listed(verdicts(*SITE, visit("/oak.php", size=size_of("/oak")))) == PAGES


def test_a_marked_tab_of_several_pages_is_no_page(verdicts):
    tabs = [f"/{topic}/{tab}" for topic in TOPICS[:3] for tab in ("_history/", "_plugin/files/")]
    tabs += [f"/+source/{topic}" for topic in TOPICS[:3]]
    others = [f"/{topic}/_files/{topic}.pdf" for topic in TOPICS[:3]]
    others += ["/oak/_why", *(f"/{topic}/history/" for topic in TOPICS[:3])]
    found = verdicts(*public_site(), *map(crawl, tabs + others))
    assert listed(found) == {"/", *(f"/{topic}" for topic in TOPICS), *others}


def test_an_item_in_several_categories_is_listed_once(verdicts):
    known = [f"/item/{topic}-seed" for topic in TOPICS[:3]] + ["/item/spade"]
    sizes = dict(zip(known, range(9000, 17_000, 2000), strict=True))
    lines = [
        crawl(path.replace("/item", folder), size=size + len(folder))
        for path, size in sizes.items()
        for folder in ("/item", "/item/garden")
    ]
    lines += [crawl(f"/item/{kind}/steel-rake", size=20_000) for kind in ("tools", "tools", "sale")]
    assert listed(verdicts(*lines)) == {*known, "/item/tools/steel-rake"}


def test_a_query_that_gets_another_spelling_of_its_script_is_a_copy(verdicts):
    lines = [crawl("/", size=5300), crawl("/index.php", size=1400), crawl("/index.php", size=5700)]
    lines += [crawl(f"/index.php?id={n}", size=5301, came_from="/oak") for n in (1, 1, 2, 2)]
    assert verdicts(*lines)["/index.php?id=1"] == "copy"


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/wiki.php?n=Main.Oak?action=diff", "not_content"),
        ("/wiki.php?n=1%27%26%26sLEEp%283%29", "mangled"),
        ("/blog/feed/comments/", "asset"),
        ("/site/accept_cookies", "private"),
        ("/test2.html", "site_file"),
    ],
)
def test_a_view_an_attack_or_a_leftover_is_left_out_though_crawled(verdicts, path, reason):
    assert verdicts(*public_site(), crawl(path), keep_query="n")[path] == reason


def test_what_only_a_scanner_guessed_is_left_out(verdicts):
    probes = [visit(path, 900, 404) for path in ("/.env", "/wp-login.php", "/phpinfo.php")]
    found = verdicts(*public_site(), *probes, visit("/old", 900), visit("/new", 901))
    assert (found["/old"], found["/new"]) == ("unconfirmed", 1)


def test_a_site_with_tabs_names_its_own_pages_like_them(verdicts):
    own = "/_index", *(f"/_history/{topic}" for topic in TOPICS[:3])
    assert listed(verdicts(*public_site(), *map(crawl, own))) == listed(verdicts(*public_site()))


def test_a_soft_404_in_a_heavy_template_is_known_beside_items_of_every_length(verdicts):
    sizes = {f"/advert/{n}": 13_000 + 47 * n for n in range(30)}
    real = [crawl(path, size=size, came_from="/oak") for path, size in sizes.items()]
    deleted = [crawl(f"/advert/{n}", size=12_750, came_from="/oak") for n in range(40, 52)]
    assert listed(verdicts(*SITE, *real, *deleted)) == {*PAGES, *sizes}


def test_a_gallery_whose_pages_have_a_few_sizes_stays(verdicts):
    sizes = {f"/photo/{n}": 12_750 + 200 * (n // 10) for n in range(30)}
    photos = [crawl(path, size=size, came_from="/oak") for path, size in sizes.items()]
    assert listed(verdicts(*SITE, *photos)) == {*PAGES, *sizes}


@pytest.mark.parametrize("folder", ["web", "public"])
def test_a_frameworks_folder_makes_no_second_address(verdicts, folder):
    copy, own = f"/{folder}/oak", f"/{folder}/design"
    assert listed(verdicts(*SITE, crawl(copy), crawl(own))) == {*PAGES, own}


@pytest.mark.parametrize("came_from", [None, "/oak"])
def test_numbered_authors_need_a_link(verdicts, came_from):
    authors = {f"/?author={n}" for n in range(1, 7)}
    lines = [visit(path, n, came_from=came_from) for path in authors for n in (70, 71, 72)]
    lines += [visit("/?author=9", 70, 404), visit("/wp-content/themes/plain/style.css")]
    assert listed(verdicts(*SITE, *lines)) == PAGES | (authors if came_from else set())


@pytest.mark.parametrize(
    ("crawled", "came_from", "is_listed"),
    [(True, None, False), (True, "/oak", True), (False, None, True)],
)
def test_a_folder_that_scanners_try_needs_more_than_one_visitor(
    verdicts, crawled, came_from, is_listed
):
    found = verdicts(*public_site(crawled=crawled), visit("/en/blog", 700, came_from=came_from))
    assert ("/en/blog" in listed(found)) == is_listed


def test_forms_and_members_pages_go_by_name_though_a_crawler_was_served_them(verdicts):
    forms = """
        /edit_profile.php /anuncios/publicar_aviso.php /club/register.php /registrati.html
        /pagina-de-inicio-de-sesion/ /recupera-password.html /defaultsite
        /my_friends.php /mes-annonces /minha-conta/dados
    """.split()  # noqa: SIM905
    articles = (
        "/add-ons.php",
        "/edit_decisions.html",
        "/my-story",
        "/registro-civil",
        "/editors.php",
    )
    assert listed(verdicts(*SITE, *map(crawl, (*forms, *articles)))) == {*PAGES, *articles}


def test_forms_and_what_they_lead_to_go_by_name_in_many_languages(verdicts):
    forms = """
        /loginadmin /student-login /dang-nhap.html /forgot-username /recover.php /esqueci-minha-senha
        /webapp/register /web/api/v1/news /area-do-cliente /members/ann/notifications/
        /thank-you/ /booking-confirmed /form/subscribe.php /lib/captcha.php
        /header.php /comment.php /common/inc/footer.html /news/undefined /src=%22/logo.png%22
    """.split()  # noqa: SIM905
    articles = "/social-login /forgotten-gardens /recovery /blog/thank-you/ /docs/header.html /research.php"
    found = verdicts(*SITE, *map(crawl, (*forms, *articles.split())))
    assert listed(found) == {*PAGES, *articles.split()}


@pytest.mark.parametrize(
    ("path", "options", "verdict"),
    [
        ("/shell", {}, "unconfirmed"),
        ("/shell", {"hours": 90}, 1),
        ("/shell", {"came_from": "/oak"}, 1),
        ("/how-to-grow-ferns", {}, 1),
    ],
)
def test_a_short_name_that_nothing_led_to_for_days_is_a_guess(verdicts, path, options, verdict):
    assert verdicts(*public_site(hours=100), visit(path, 700, **options))[path] == verdict


def test_where_crawlers_miss_linked_pages_an_unlinked_one_is_no_guess(verdicts):
    site = *public_site(hours=100, crawled=False), *(crawl(f"/{topic}") for topic in TOPICS[:5])
    assert verdicts(*site, visit("/shell", 700))["/shell"] == 1


@pytest.mark.parametrize(("came_from", "verdict"), [(None, "copy"), ("/oak", 1)])
def test_what_is_mostly_posted_to_needs_a_link(verdicts, came_from, verdict):
    posts = [login(500 + n, "/vote/cast", 200) for n in range(3)]
    found = verdicts(*SITE, *posts, visit("/vote/cast", 700, came_from=came_from))
    assert found["/vote/cast"] == verdict


def test_what_follows_a_script_without_its_extension_is_a_copy(verdicts):
    parts = "css", "js", "themes", "images"
    below = [f"/gala/{a}/{b}/{c}/" for a in parts for b in parts for c in parts]
    copies = [visit(path, 700, size=20_000, came_from="/gala") for path in below]
    assert listed(verdicts(*SITE, crawl("/gala", size=20_000), *copies)) == PAGES | {"/gala"}


@pytest.mark.parametrize(("home", "verdict"), [(9000, "copy"), (390, 1)])
def test_a_line_or_two_is_a_frame_unless_the_home_page_is_as_short(verdicts, home, verdict):
    found = verdicts(*SITE, crawl("/", size=home), crawl("/left.htm", size=300))
    assert found["/left.htm"] == verdict


def test_one_visit_confirms_a_number_in_a_series_of_path_info(verdicts):
    posts = [f"/index.php/archives/{n}/" for n in range(8)]
    new = "/index.php/archives/9/"
    assert verdicts(*public_site(posts), visit(new, 700, size=40_000))[new] == 1


PROBED = "/.env", "/wp-login.php", "/shell.php", "/phpinfo.php"


def test_pages_between_the_sizes_of_two_error_pages_are_no_errors(verdicts):
    probes = [visit(path, 700, size=60_000 if path == "/.env" else 900) for path in PROBED]
    assert verdicts(*SITE, *probes, visit("/quiet", 701, size=20_000))["/quiet"] == 1


def test_beside_an_error_page_a_crawler_counts_and_a_referrer_does_not(verdicts):
    probes = [visit(path, 700, size=60_000 + 7 * n) for n, path in enumerate(PROBED)]
    guess = visit("/demo", 701, size=60_100), visit("/style.css", 701, came_from="/demo")
    found = verdicts(*SITE, *probes, *guess, crawl("/long-read", size=63_000))
    assert (found["/demo"], found["/long-read"]) == ("catch_all", 1)


def test_a_soft_404_that_echoes_a_longer_address_is_one_too(verdicts):
    missing = [crawl(f"/item/{n}", size=2400) for n in range(20, 40)]
    assert listed(verdicts(*SITE, *missing, crawl("/item/a-longer-name", size=2460))) == PAGES


def test_the_unlinked_part_of_a_gallery_is_no_stock_answer(verdicts):
    linked = {f"/photo/{n}.htm": 2657 for n in range(10, 22)}
    unlinked = {f"/photo/{n}.htm": 2655 for n in range(8)}
    lines = [crawl(path, size=size) for path, size in (linked | unlinked).items()]
    lines += [visit(path, size=size, came_from="/oak") for path, size in linked.items()]
    others = [f"/{topic}/care" for topic in TOPICS]
    found = verdicts(*SITE, *public_site(others), *lines)
    assert listed(found) == {*PAGES, *others, *linked, *unlinked}


def test_a_route_may_look_like_text_after_a_static_file(verdicts):
    posts = [f"/post/{topic}.html/{n}" for n, topic in enumerate(TOPICS[:4])]
    assert listed(verdicts(*SITE, *public_site(posts))) == {*PAGES, *posts}


def test_items_of_every_size_are_no_copies_of_a_home_page_that_answers_anything(verdicts):
    probes = "/.env", "/wp-login.php", "/phpmyadmin/", "/.git/config"
    served = [visit(path, 800, size=60_000) for path in ("/", *probes)]
    items = {f"/index.php?id={n}": 42_300 + 1500 * n for n in range(12)}
    found = verdicts(*served, *(crawl(path, size=size) for path, size in items.items()))
    assert listed(found) == {"/", *items}


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("/NewTaxLawForAllOfYou.html", 1),
        ("/NqwTxzLkpFbrAqlOzfYxu.html", "secret"),
        ("/winkelwagen/", "not_content"),
        ("/install/index.php", "private"),
        ("/install/linux", 1),
        ("/oak%0D", "mangled"),
        ("/oak/javascript:void(0)", "mangled"),
        ("/books/JavaScript:_A_Guide", 1),
        ("/oak/%7B%7Bitem.link%7D%7D", "mangled"),
    ],
)
def test_a_crawled_url_goes_by_its_name(verdicts, path, verdict):
    assert verdicts(*SITE, crawl(path))[path] == verdict


@pytest.mark.parametrize(
    ("request_", "verdict"),
    [
        (crawl("/oak-1"), "unconfirmed"),
        (crawl("/oak-1", hours=19 * 24), 1),
        (visit("/oak-1", came_from="/oak"), 1),
    ],
    ids=["remembered", "new", "linked"],
)
def test_an_unlinked_url_that_is_far_rarer_than_pages_are_is_a_stray(verdicts, request_, verdict):
    days = [each for day in range(0, 21, 4) for each in public_site(hours=24 * day)]
    assert verdicts(*days, request_)["/oak-1"] == verdict


def test_what_an_app_loads_with_every_page_is_a_part(verdicts):
    shells = "/", "/.env", "/wp-login.php", "/phpmyadmin/", "/.git/config"
    lines = [visit(path, 800, size=4000) for path in shells] + [crawl("/pricing", size=4000)]
    lines += [visit("/views/top.html", n, came_from="/pricing") for n in range(30)]
    assert listed(verdicts(*lines)) == {"/", "/pricing"}


@pytest.mark.parametrize(("size", "is_listed"), [(600, False), (1500, True)])
def test_a_stub_without_the_sites_template_is_left_out(verdicts, size, is_listed):
    site = [line for line in public_site() if '"GET / ' not in line]
    found = verdicts(*site, crawl("/", size=40_000), crawl("/old-prices.html", size=size))
    assert ("/old-prices.html" in listed(found)) == is_listed


def test_small_pages_stay_where_most_are_small(verdicts):
    lines = [crawl(f"/{topic}.html", size=500 + 60 * n) for n, topic in enumerate(TOPICS)]
    assert len(listed(verdicts(crawl("/", size=40_000), *lines))) == len(TOPICS) + 1


@pytest.mark.parametrize("path", ["/home2", "/index-old.html", "/ajax/node/7", "/tabs/nojs/tour/1"])
def test_trial_home_pages_and_fragments_are_no_content(verdicts, path):
    found = verdicts(*public_site(), crawl(path), crawl("/homes"), crawl("/ajax/history"))
    assert (found[path], found["/homes"], found["/ajax/history"]) == ("not_content", 1, 1)


@pytest.mark.parametrize(("more", "is_listed"), [(40, False), (4000, True)])
def test_a_guessed_folder_with_the_home_pages_size_is_left_out(verdicts, more, is_listed):
    lines = [visit("/blog", 700 + n, size=size_of("/") + more, came_from="/oak") for n in range(4)]
    assert ("/blog" in listed(verdicts(*public_site(), *lines))) == is_listed


@pytest.mark.parametrize("path", ["/%3Flocale%3Dar", "/https%3A/example.org/a"])
def test_an_escaped_query_or_address_is_mangled(verdicts, path):
    found = verdicts(*SITE, crawl(path), crawl("/why%3F"))
    assert [found[each] for each in found.keys() - PAGES - {"/why%3F"}] == ["mangled"]


def test_a_value_unlike_the_others_stays_if_a_crowd_follows_links_to_it(verdicts):
    shelves = [f"/shop.php?shelf={n}" for n in range(1, 9)]
    readers = [visit("/shop.php?shelf=1_3", 700 + n, came_from="/oak") for n in range(30)]
    assert verdicts(*public_site(shelves) * 5, *readers)["/shop.php?shelf=1_3"] == 30

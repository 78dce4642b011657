import polars as pl
import pytest

from logmap.pages.platforms import PLATFORMS, recognise
from logmap.pages.vocabulary import any_of

# For each platform: a path that shows it, paths for each of its regex fields, content pages, and
# files that are no titles.
CASES = {
    "WordPress": {
        "sign": "/blog/wp-includes/js/jquery/jquery.min.js",
        "back_office": "/wp-admin/ /wp-admin/post.php /blog/wp-admin/options-general.php",
        "not_content": "/wp-login.php /wp-admin/admin-ajax.php /wp-admin/admin-post.php /wp-admin/css/login.min.css /search/cats/ /hello/comment-page-2/ /readme.html",
        "uploads": "/wp-content/uploads/2024/05/menu.pdf",
        "content": "/?p=12 /2024/05/hello-world/ /category/news/page/2/",
    },
    "Drupal": {
        "sign": "/core/misc/drupal.js",
        "back_office": "/admin/content /de/node/12/edit /index.php/user/1/edit /?q=admin/people",
        "not_content": "/user/login /search/node /comment/reply/node/1/comment /core/CHANGELOG.txt",
        "uploads": "/sites/default/files/2024-05/report.pdf",
        "content": "/node/12 /taxonomy/term/3 /contact",
    },
    "Joomla": {
        "sign": "/media/system/js/core.js",
        "not_content": "/administrator/index.php /index.php/component/users/ /index.php?option=com_users&view=login",
        "uploads": "/images/minutes.pdf",
        "content": "/index.php?id=4&option=com_content&view=article /index.php/news/4-opening",
    },
    "TYPO3": {
        "sign": "/typo3temp/assets/css/7015c8c4ac5ff815b57530b221005fc6.css",
        "back_office": "/typo3/main /typo3/module/web/layout /typo3/record/edit",
        "not_content": "/typo3/ /typo3/login",
        "uploads": "/fileadmin/user_upload/flyer.pdf",
        "content": "/index.php?id=7 /leistungen/typo3/",
    },
    "Ghost": {
        "sign": "/public/cards.min.css",
        "back_office": "/ghost/api/admin/users/me/ /ghost/api/v3/admin/posts/",
        "not_content": "/ghost/ /ghost/api/admin/site/ /p/0b9c2f0e-6f0a-4c55-9d1e-3a7b8c9d0e1f/ /tag/news/rss/",
        "uploads": "/content/files/2024/05/guide.pdf",
        "content": "/ghost-stories/ /author/ann/ /tag/rss/",
    },
    "SPIP": {
        "sign": "/squelettes-dist/css/theme.css",
        "back_office": "/ecrire/ /ecrire/?exec=articles",
        "not_content": "/spip.php?page=login /spip.php?page=backend",
        "uploads": "/IMG/pdf/statuts.pdf",
        "content": "/spip.php?article12 /spip.php?id_article=12&page=article /spip.php?page=plan",
    },
    "Dotclear": {
        "sign": "/themes/berlin/style.css",
        "not_content": "/index.php?archive/2025/09 /index.php?feed/atom /index.php/category/Food",
        "uploads": "/public/menu.pdf",
        "content": "/index.php?post/2025/09/27/Maps /index.php/pages/About",
    },
    "Serendipity": {
        "sign": "/index.php?/serendipity.css",
        "not_content": "/index.php?/archives/2025/07.html /archives/P2.html /index.php?/archive /categories/2-News /serendipity_admin.php",
        "uploads": "/uploads/pattern.pdf",
        "content": "/index.php?/archives/12-Hello.html /archives/2025-Hello.html /pages/about.html",
    },
    "e107": {
        "sign": "/e107_web/css/e107.css",
        "not_content": "/e107_admin/admin.php /fpw.php /print.php?news.7",
        "uploads": "/e107_media/abc/files/rules.pdf",
        "content": "/news.php?extend.7 /page.php?id=3",
    },
    "Grav": {
        "sign": "/user/themes/quark/css-compiled/theme.min.css",
        "not_content": "/admin/pages /forgot_password /search/query:cats /blog/task%3Alogin.logout",
        "uploads": "/user/pages/01.home/flyer.pdf",
        "content": "/typography /blog/tag:travel",
    },
    "Moodle": {
        "sign": "/theme/styles.php/boost/1613168191_1/all",
        "back_office": "/course/modedit.php /admin/settings.php /user/preferences.php",
        "not_content": "/login/index.php /lms/login/signup.php /calendar/view.php /lib/ajax/service.php",
        "uploads": "/pluginfile.php/25/mod_resource/content/1/notes.pdf",
        "content": "/course/view.php?id=2 /mod/forum/discuss.php?d=5",
    },
    "Bitrix": {
        "sign": "/bitrix/js/main/core/core.min.js",
        "not_content": "/bitrix/admin/ /personal/cart/ /catalog/shoes/filter/color-is-red/apply/",
        "uploads": "/upload/iblock/1a2/price.pdf",
        "content": "/news/detail.php?ID=3 /catalog/shoes/",
    },
    "Django admin": {
        "sign": "/static/admin/css/base.css",
        "back_office": "/admin/ /admin/auth/user/1/change/ /django-admin/blog/post/add/",
        "not_content": "/admin/login/",
        "content": "/polls/1/",
    },
    "Wagtail": {
        "sign": "/static/wagtailadmin/css/core.css",
        "back_office": "/admin/pages/3/edit/ /admin/images/",
        "not_content": "/admin/login/ /admin/password_reset/ /search/",
        "uploads": "/documents/4/report.pdf /media/original_images/bread.jpg",
        "content": "/breads/anadama/",
    },
    "Textpattern": {
        "sign": "/textpattern/textpattern.js",
        "not_content": "/textpattern/index.php /css.php",
        "uploads": "/file_download/3/rota.pdf /index.php?id=3&s=file_download",
        "content": "/index.php?s=articles /articles/welcome",
    },
    "Piwigo": {
        "sign": "/_data/combined/98ongf.css",
        "not_content": "/picture.php?/10/tags/4-river /picture/10/most_visited /index.php?/list/4,9 /index.php?/tags/4-river/1-oak /index.php?/category/2/posted-monthly-list /identification.php",
        "uploads": "/upload/2024/05/01/map.pdf /action.php?id=3",
        "content": "/picture.php?/10/category/4-mill /index.php?/category/4-mill /index.php?/tags/4-river/start-15",
    },
    "MediaWiki": {
        "sign": "/w/load.php",
        "back_office": "/wiki/Special:Preferences /index.php?title=Special%3AWatchlist",
        "not_content": "/index.php?title=Special:Log /wiki/Spezial%3ASuche /wiki/Sp%C3%A9cial:Recherche /wiki/%E7%89%B9%E5%88%A5:%E6%A4%9C%E7%B4%A2 /w/api.php /wiki/MediaWiki:Common.css /wiki/LocalSettings.php.bak",
        "titles": "/wiki/Node.js /wiki/.NET /index.php?title=.NET /index.php/API /wiki/File:Map.png",
        "uploads": "/w/images/a/ab/Map.png",
        "content": "/wiki/Special_relativity /wiki/History /wiki/Category:Maps",
        "files": "/wiki/images/a/ab/Map.png /wiki/.env /wiki/.git/config /wiki/dump.sql",
    },
    "DokuWiki": {
        "sign": "/lib/exe/css.php",
        "not_content": "/feed.php /lib/exe/detail.php /_export/raw/start /doku.php?id=wiki:syntax /playground:playground",
        "titles": "/doku.php?id=node.js /doku.php/admin:backup /howto:nginx.conf",
        "uploads": "/_media/docs:manual.pdf /lib/exe/fetch.php",
        "content": "/doku.php?id=start /doku.php?id=wiki:syntax_tips",
        "files": "/_media/wiki:logo.png /conf/users.auth.php",
    },
    "PmWiki": {
        "sign": "/pub/skins/pmwiki/pmwiki.css",
        "not_content": "/pmwiki.php?n=Site.Search /PmWiki/BasicEditing /pmwiki.php?n=Main.RecentChanges",
        "uploads": "/uploads/Main/rules.pdf",
        "content": "/pmwiki.php?n=Main.HomePage /pmwiki/pmwiki.php/Main/SiteVisits",
    },
    "WooCommerce": {
        "sign": "/wp-content/plugins/woocommerce/assets/css/woocommerce.css",
        "needs": "WordPress",
        "not_content": "/cart/ /my-account/orders/ /kasse/order-received/81/ /konto/lost-password/",
        "uploads": "/wp-content/uploads/woocommerce_uploads/book.pdf",
        "content": "/product/cart/ /shop/ /payment-methods/",
    },
    "Magento": {
        "sign": "/static/version1611724587/frontend/Magento/luma/en_US/mage/requirejs/mixins.js",
        "back_office": "/customer/account/ /sales/order/history/",
        "not_content": "/customer/account/login/ /checkout/cart/ /catalogsearch/result/",
        "uploads": "/media/wysiwyg/sizes.pdf",
        "content": "/women/tops.html /customer-service",
    },
    "PrestaShop": {
        "sign": "/modules/ps_searchbar/ps_searchbar.js",
        "back_office": "/en/order-history /index.php?controller=identity",
        "not_content": "/en/login /fr/recherche /index.php?controller=authentication",
        "uploads": "/img/cms/sizes.pdf",
        "content": "/en/3-clothes /index.php?controller=product&id_product=1 /content/1-delivery",
    },
    "OpenCart": {
        "sign": "/catalog/view/javascript/common.js",
        "back_office": "/index.php?route=account/order /index.php?route=account%2Fedit",
        "not_content": "/index.php?route=account/login /index.php?route=checkout/cart /index.php?product_id=4&route=product/product/review",
        "uploads": "/image/catalog/manual.pdf",
        "content": "/index.php?product_id=40&route=product/product /index.php?information_id=4&route=information/information",
    },
    "Shopware": {
        "sign": "/widgets/checkout/info",
        "back_office": "/account/profile /account/address",
        "not_content": "/account/login /checkout/cart /suggest",
        "uploads": "/media/3f/a1/9c/1612345678/manual.pdf",
        "content": "/Main-product/SWDEMO10001 /Clothing/",
    },
    "Zen Cart": {
        "sign": "/includes/templates/responsive_classic/css/stylesheet.css",
        "back_office": "/index.php?main_page=account_history",
        "not_content": "/index.php?main_page=login /index.php?main_page=popup_image&products_id=3",
        "content": "/index.php?main_page=product_info&products_id=3 /index.php?main_page=shippinginfo",
    },
    "osCommerce": {
        "sign": "/catalog/ext/jquery/ui/redmond/jquery-ui-1.10.4.min.css",
        "back_office": "/account_history.php /catalog/address_book.php",
        "not_content": "/create_account.php /shopping_cart.php",
        "content": "/product_info.php?products_id=3 /index.php?cPath=1_4",
    },
    "django-oscar": {
        "sign": "/static/oscar/js/oscar/ui.js",
        "back_office": "/en-gb/dashboard/ /dashboard/orders/ /accounts/profile/",
        "not_content": "/dashboard/login/ /en-gb/basket/ /catalogue/dune_4/reviews/add/",
        "uploads": "/media/images/products/2024/05/dune.jpg",
        "content": "/en-gb/catalogue/dune_4/ /offers/",
    },
    "phpBB": {
        "sign": "/forum/styles/prosilver/template/forum_fn.js",
        "not_content": "/ucp.php /phpBB3/posting.php?f=2 /app.php/feed/news /viewtopic.php?f=2 /viewtopic.php?p=31 /viewtopic.php?f=2&p=31",
        "uploads": "/download/file.php",
        "content": "/viewtopic.php?f=2&t=5 /viewforum.php?f=2",
    },
    "FluxBB": {
        "sign": "/forum/style/Air.css",
        "not_content": "/forum/post.php?tid=3 /forum/extern.php /forum/admin_index.php",
        "content": "/forum/ /forum/viewtopic.php?id=3&p=2 /forum/viewforum.php?id=1",
    },
    "MyBB": {
        "sign": "/cache/themes/theme1/global.css",
        "not_content": "/usercp.php /printthread.php?tid=4 /thread-4-lastpost.html",
        "uploads": "/attachment.php?aid=2",
        "content": "/showthread.php?tid=4 /thread-4-page-2.html /forum-2.html",
    },
    "SMF": {
        "sign": "/Themes/default/scripts/minified_2c4028a6.js",
        "not_content": "/index.php?action=login /index.php?topic=4.msg17 /index.php?topic=4.0;wap2",
        "uploads": "/attachments/12_notes",
        "content": "/index.php?topic=4.0 /index.php?board=1.20",
    },
    "vBulletin": {
        "sign": "/forums/clientscript/vbulletin_global.js",
        "not_content": "/forums/admincp/ /newreply.php?t=4 /archive/index.php/t-4.html /showthread.php?p=31",
        "uploads": "/attachment.php",
        "content": "/showthread.php?t=4 /forumdisplay.php?f=2",
    },
    "XenForo": {
        "sign": "/js/xf/preamble.min.js",
        "back_office": "/account/alerts /community/conversations/",
        "not_content": "/whats-new/posts/ /index.php?login/ /threads/hello.4/post-17 /admin.php",
        "uploads": "/attachments/map-png.12/",
        "content": "/threads/hello.4/ /threads/hello.4/page-2 /forums/news.2/",
    },
    "Discourse": {
        "sign": "/stylesheets/discourse-details_7c3d1efacb3c0d0d50e7279609b75879527a37ad.css",
        "back_office": "/admin/users/list/active /review",
        "not_content": "/u/ann/summary /t/welcome/7/3 /c/news/5/l/top /search",
        "uploads": "/uploads/short-url/abc.pdf",
        "content": "/t/welcome/7 /c/news/5 /guidelines",
    },
    "Flarum": {
        "sign": "/assets/forum-en.js",
        "back_office": "/admin /settings",
        "not_content": "/d/7-welcome/3 /u/ann /api/discussions",
        "uploads": "/assets/files/2024-05-01/notes.pdf",
        "content": "/d/7-welcome /t/general",
    },
    "NodeBB": {
        "sign": "/assets/nodebb.min.js",
        "back_office": "/admin/manage/users /unread",
        "not_content": "/compose /topic/7/welcome/3 /api/config",
        "uploads": "/assets/uploads/files/notes.pdf",
        "content": "/topic/7/welcome /category/2/general",
    },
    "Gitea or Forgejo": {
        "sign": "/assets/css/theme-gitea-auto.css",
        "back_office": "/user/settings /ann/tool/settings/hooks /-/admin/users",
        "not_content": "/user/login /ann/tool/commit/1a2b3c /ann/tool/blame/branch/main/a.c",
        "titles": "/ann/tool/wiki/Node.js",
        "uploads": "/attachments/0b9c2f0e-6f0a-4c55-9d1e-3a7b8c9d0e1f",
        "content": "/ann/tool /ann/tool/issues/4 /ann/tool/releases",
        "files": "/ann/tool/src/branch/main/.env",
    },
    "GitLab": {
        "sign": "/assets/webpack/commons-pages.search.show-super_sidebar.1f09104f.chunk.js",
        "back_office": "/dashboard/projects /team/tool/-/settings/ci_cd",
        "not_content": "/users/sign_in /team/tool/-/raw/main/a.c /team/tool/-/merge_requests/4/diffs",
        "titles": "/team/tool/-/wikis/Node.js",
        "uploads": "/team/tool/uploads/7015c8c4ac5ff815b57530b221005fc6/log.pdf",
        "content": "/team/tool /team/tool/-/issues/4",
    },
    "Redmine": {
        "sign": "/javascripts/jstoolbar/jstoolbar.js",
        "back_office": "/my/page /projects/tool/settings/members",
        "not_content": "/account/lost_password /projects/tool/issues/gantt /projects/tool/wiki/Guide/3/diff",
        "titles": "/projects/tool/wiki/API",
        "uploads": "/attachments/download/4/notes.pdf",
        "content": "/issues/4 /projects/tool/roadmap",
    },
    "Trac": {
        "sign": "/trac/tool/chrome/common/css/trac.css",
        "back_office": "/admin/general/basics",
        "not_content": "/timeline /trac/tool/newticket /wiki/TracGuide /wiki/WikiFormatting",
        "titles": "/wiki/Node.js /wiki/log /trac/tool/wiki/API",
        "uploads": "/raw-attachment/ticket/4/notes.pdf",
        "content": "/ticket/4 /wiki/WikiStart /wiki/Tracking",
    },
    "Fossil": {
        "sign": "/calc/brlist",
        "not_content": "/setup_ulist /calc/wikiedit?name=Sandbox /whistory?name=Roadmap",
        "titles": "/doc/trunk/www/faq.md",
        "content": "/wiki?name=Roadmap /timeline",
        "files": "/doc/trunk/www/logo.png",
    },
    "Nextcloud": {
        "sign": "/dist/core-common.js",
        "back_office": "/index.php/apps/files/ /settings/user /remote.php/dav/files/ann/a.pdf",
        "not_content": "/s/AbC123dEf456GhI /index.php/login /status.php",
    },
    "Open Journal Systems": {
        "sign": "/lib/pkp/styles/common.css",
        "not_content": "/index.php/ferns/rt/context/7/0/2 /index.php/ferns/help/view/user /ferns/user/register /index.php/ferns/editor/submission/4",
        "content": "/index.php/ferns/article/view/7 /index.php/ferns/issue/archive /index.php/ferns/about/submissions /ferns/information/authors",
    },
    "osTicket": {
        "sign": "/support/css/osticket.css",
        "not_content": "/support/scp/ /support/view.php /support/account.php /support/tickets.php?id=4",
        "content": "/support/ /support/open.php /support/kb/faq.php?id=2",
    },
    "Plesk": {"sign": "/plesk-stat/", "not_content": "/plesk-stat/webstat/ /webstat-ssl/"},
    "cPanel": {"sign": "/cpanel", "not_content": "/cgi-sys/defaultwebpage.cgi"},
    "Hestia or Vesta": {"sign": "/vstats/", "not_content": "/vstats/index.html"},
    "Webmail": {"sign": "/roundcube/", "not_content": "/webmail/ /squirrelmail/src/login.php"},
    "DirectAdmin, ISPConfig or Virtualmin": {"sign": "/stats/usage.png", "not_content": "/stats/"},
    "AWStats": {
        "sign": "/awstats-icon/other/vv.png",
        "not_content": "/awstats/ /cgi-bin/awstats.pl /reports/awstats.example.org.urldetail.html",
    },
    "Webalizer": {
        "sign": "/reports/ctry_usage_202405.png",
        "not_content": "/webalizer/ /reports/usage_202405.html",
    },
    "Analog": {"sign": "/analog/images/analogo.png", "not_content": "/analog/ /anlgform.html"},
}  # fmt: skip

ARTICLES = """
    / /about/ /search-engines-explained/ /login-tips/ /administration-of-estates/ /cartoons/
    /tag/search/ /category/admin/ /docs/login/ /blog/accounting/ /blog/awstats/ /user-guide.html
"""

each_platform = pytest.mark.parametrize("platform", PLATFORMS, ids=lambda it: it.name)


def matching(paths, *regexes):
    series = pl.Series(paths.split(), dtype=pl.String)
    if not any(regexes):
        return []
    return series.filter(series.str.contains(f"(?i){any_of(*regexes)}")).to_list()


def names_for(paths):
    return [it.name for it in recognise(pl.Series(paths.split(), dtype=pl.String))]


def test_every_platform_has_one_case():
    assert [it.name for it in PLATFORMS] == list(CASES)


@each_platform
def test_a_sign_shows_its_platform_and_no_other(platform):
    case = CASES[platform.name]
    assert names_for(f"{ARTICLES} {case['sign']}") == [
        *case.get("needs", "").split(),
        platform.name,
    ]


@pytest.mark.parametrize("paths", ["", ARTICLES, "/stats/ /analog/ /wiki/Home /css/style.css"])
def test_ordinary_paths_show_no_platform(paths):
    assert names_for(paths) == []


@each_platform
@pytest.mark.parametrize("field", ["back_office", "not_content", "titles", "uploads"])
def test_a_field_matches_its_paths(platform, field):
    paths, regexes = CASES[platform.name].get(field, ""), getattr(platform, field)
    assert bool(paths) == bool(regexes)
    assert matching(paths, regexes) == paths.split()


@each_platform
def test_content_is_not_left_out(platform):
    case = CASES[platform.name]
    paths = " ".join((ARTICLES, case.get("content", ""), case.get("titles", "")))
    assert matching(paths, platform.back_office, platform.not_content) == []


@each_platform
def test_what_strangers_are_served_is_no_back_office(platform):
    case = CASES[platform.name]
    assert matching(f"{case['sign']} {case['not_content']}", platform.back_office) == []


@each_platform
def test_files_are_no_titles(platform):
    case = CASES[platform.name]
    assert matching(f"{case['sign']} {case.get('files', '')}", platform.titles) == []


@each_platform
def test_no_parameter_names_both_pages_and_views(platform):
    assert not set(platform.page_parameters) & set(platform.view_parameters)


def test_one_sign_is_found_behind_thousands_of_another_platform():
    topics = " ".join(f"/viewtopic.php?t={number}" for number in range(5000))
    assert names_for(f"{topics} /w/load.php") == ["MediaWiki", "phpBB"]


def test_all_platforms_can_be_recognised_at_once():
    assert names_for(" ".join(case["sign"] for case in CASES.values())) == list(CASES)

"""Content management systems."""

from logmap.pages.platforms.record import (
    COLON,
    END,
    LAST,
    TOP,
    Platform,
    between,
    folders,
    pages,
    scripts,
    sections,
    values,
    words,
)

WORDPRESS = Platform(
    "WordPress",
    signs=words(r"""
        /wp-content/(themes|plugins|uploads)/ /wp-includes/(js|css|blocks)/ /wp-json/
        /wp-admin/ /wp-(login|cron)\.php
    """),
    page_parameters=words("p page_id cat tag author"),
    view_parameters=words("""
        s replytocom preview preview_id preview_nonce feed embed cpage order orderby attachment_id
        rest_route unapproved moderation-hash doing_wp_cron redirect_to _wpnonce ver
    """),
    # Strangers are served admin-ajax.php, admin-post.php, the loaders and the installer.
    back_office=(
        r"/wp-admin/(network/)?(\?|$)",
        *between(
            "/wp-admin/(network/)?",
            """
            index admin edit(-[a-z]+)? post(-new)? upload media-new comment term revision themes
            customize site-editor widgets nav-menus plugins plugin-(install|editor) users
            user-(new|edit) profile tools options(-[a-z]+)? update-core site-health
            """,
            r"\.php",
        ),
    ),
    not_content=(
        *scripts("wp-(login|signup|activate|cron|comments-post|trackback|mail|links-opml) xmlrpc"),
        *folders("wp-admin wp-json wp-includes comment-page-[0-9]+"),
        *sections("search (comments/)?feed"),
        *pages(r"readme\.html license\.txt"),
        r"/feed/(atom|rdf|rss2?)/?$",
    ),
    uploads=words(r"/wp-content/(uploads|blogs\.dir)/"),
    sitemap="/wp-sitemap.xml",
)

_DRUPAL_ROUTE = rf"({TOP}|[?&]q=)"
DRUPAL = Platform(
    "Drupal",
    signs=words(r"""
        /misc/drupal(\.init)?\.js /core/(modules/system|themes/(claro|olivero|stable9?))/
        /sites/(all|default)/(files|modules|themes)/
    """),
    view_parameters=words("destination itok _format _wrapper_format ajax_form sort_by sort_order"),
    back_office=between(
        _DRUPAL_ROUTE,
        """
        admin node/[0-9]+/(edit|delete|revisions) user/[0-9]+/(edit|cancel)
        (comment|media|taxonomy/term)/[0-9]+/(edit|delete)
        """,
        END,
    ),
    not_content=(
        *between(
            _DRUPAL_ROUTE,
            """
            search comment/(reply|[0-9]+) filter/tips node/(add|preview) media/oembed views/ajax
            user/(login|logout|register|password|reset) taxonomy/term/[0-9]+/feed
            """,
            END,
        ),
        *pages(r"user (core/)?(install|update|cron|authorize)\.php"),
        *pages(r"(core/)?(changelog|copyright|install[.a-z]*|maintainers|readme|upgrade)\.txt"),
    ),
    uploads=words("/sites/[^/]+/files/ /system/files/"),
)

JOOMLA = Platform(
    "Joomla",
    signs=words("/media/(system/(js|css)|jui|templates/site|vendor/joomla-custom-elements)/"),
    page_parameters=words("option view id"),
    view_parameters=words("tmpl print format task return searchword searchphrase limit template"),
    not_content=(
        *sections("administrator installation"),
        *folders("component/(users|search|finder|mailto|ajax|banners|config|privacy)"),
        *values("option", "com_(users?|search|finder|mailto|ajax|banners|config|privacy|media)"),
        *values("view", "login registration remind reset profile form"),
        *pages(r"(readme|license|htaccess|web\.config)\.txt"),
    ),
    uploads=sections("images"),
)

TYPO3 = Platform(
    "TYPO3",
    signs=words("/typo3(conf|temp)/ /typo3/sysext/ /_assets/[0-9a-f]{32}/"),
    page_parameters=words("id"),
    view_parameters=words("type no_cache eID logintype redirect_url ADMCMD_prev"),
    back_office=between(TOP + "typo3/", r"main module record wizard backend\.php", END),
    not_content=(*sections("typo3 typo3conf typo3temp"), "[?&]tx_(indexedsearch|felogin|form)"),
    uploads=(*folders("fileadmin"), *sections("uploads")),
)

GHOST = Platform(
    "Ghost",
    signs=words(r"""
        /public/(cards|ghost|ghost-stats|member-attribution|comment-counts)\.min\.(css|js)
        /ghost/(api|assets)/ /content/images/size/w[0-9]+/
    """),
    view_parameters=words("ref v action success attribution_id attribution_type"),
    back_office=between("/ghost/api/(v[0-9]/|canary/)?admin/", "users posts pages settings", "/"),
    not_content=(
        *sections("ghost members/api webmentions (p|email)/[0-9a-f-]{36} r/[0-9a-f]{8}"),
        *pages("private unsubscribe ((tag|author)/[^/]+/)?rss"),
    ),
    uploads=words("/content/(images|media|files)/"),
    sitemap="/sitemap.xml",
)

SPIP = Platform(
    "SPIP",
    signs=words(r"/spip\.php /(squelettes|plugins)-dist/ /local/cache-(css|js|vignettes|gd2)/"),
    page_parameters=words("page id_article id_rubrique id_breve id_mot id_auteur id_syndic"),
    view_parameters=words("action recherche var_mode var_recherche var_ajax url id_forum"),
    back_office=(rf"/ecrire/(index\.php)?{LAST}",),
    not_content=(
        *values("page", "login spip_pass recherche forum backend(-breves)? ical distrib 404"),
        *sections("ecrire prive squelettes(-dist)? plugins-dist local/cache-[a-z0-9]+"),
    ),
    uploads=words("/(?-i:IMG)/"),
    sitemap="/sitemap.xml",
)

DOTCLEAR = Platform(
    "Dotclear",
    signs=words(r"/themes/(berlin|ductile)/(js/)?[a-z]+\.(css|js)"),
    # Its templates mark categories and months noindex.
    not_content=between(
        r"/index\.php[/?]", "archive/[0-9]{4} category feed preview trackback xmlrpc", "/"
    ),
    uploads=sections("public"),
)

SERENDIPITY = Platform(
    "Serendipity",
    signs=words(r"/serendipity(\.css|_admin\.php|_editor\.js) /plugins/serendipity_event_"),
    # Its templates mark all but the front page, entries and static pages noindex.
    not_content=(
        *between(
            rf"({TOP}|/index\.php\?/)",
            """
            archive archives/([0-9]{4}|P[0-9]+)(\\.html)? categories authors comments feeds plugin
            admin search approve delete unsubscribe
            """,
            END,
        ),
        *scripts("serendipity_[a-z_]+ comment exit rss"),
    ),
    uploads=sections("uploads"),
)

E107 = Platform(
    "e107",
    signs=words("/e107_(web|themes|plugins)/"),
    not_content=(
        *folders("e107_admin"),
        *scripts("login signup fpw user usersettings membersonly"),
        *scripts("email print rate comment submitnews"),
    ),
    uploads=folders("e107_media"),
)

GRAV = Platform(
    "Grav",
    signs=words(r"/user/(themes|plugins)/[^?]+\.(css|js) /user/pages/[0-9]+\. /system/assets/jq"),
    not_content=(
        *sections("admin login (forgot|reset)_password activate_user user_(register|profile)"),
        *sections("search user/(accounts|config|data|plugins)"),
        f"/(task|query|nonce){COLON}",
    ),
    uploads=words("/user/(pages|images)/"),
)

MOODLE = Platform(
    "Moodle",
    signs=words(r"""
        /theme/yui_combo\.php /theme/(styles|image)\.php/ /lib/(requirejs|javascript)\.php/
    """),
    page_parameters=words("id categoryid d chapterid"),
    view_parameters=words("sesskey lang forcedownload time perpage redirect"),
    # Guests may be let in anywhere that anonymous visitors are not, so this list is short.
    back_office=scripts("""
        admin/(settings|user|plugins) course/(edit|modedit|management)
        user/(edit|editadvanced|preferences|files) message/index
    """),
    not_content=(
        *sections("login admin my user message calendar grade report enrol badges webservice"),
        *scripts("""
            login/[a-z_]+ (course|mod/forum)/search search/index mod/forum/post help
            lib/ajax/[a-z-]+ theme/[a-z_]+ lib/(requirejs|javascript) rss/file
        """),
    ),
    uploads=scripts("(token)?pluginfile draftfile"),
)

BITRIX = Platform(
    "Bitrix",
    signs=words("/bitrix/(js|css|cache|templates|components|panel)/"),
    page_parameters=words("ID ELEMENT_ID SECTION_ID"),
    view_parameters=words("""
        print action login logout register forgot_password change_password backurl back_url
        back_url_admin clear_cache bitrix_include_areas bxajaxid sessid set_filter sort order
    """),
    not_content=(*sections("bitrix auth personal search basket"), "/filter/.+/apply/"),
    uploads=sections("upload"),
    sitemap="/sitemap.xml",
)

DJANGO_ADMIN = Platform(
    "Django admin",
    signs=words(r"/static/admin/(css/(base|login|nav_sidebar)|js/(core|nav_sidebar))\."),
    back_office=(
        *pages("(django-)?admin (django-)?admin/password_change"),
        *pages("(django-)?admin/[a-z0-9_]+/[a-z0-9]+/(add|[^/]+/(change|delete|history))"),
    ),
    not_content=sections("(django-)?admin"),
)

WAGTAIL = Platform(
    "Wagtail",
    signs=words(r"/wagtailadmin/(css|js|images)/ /images/[^/]+\.2e16d0ba\.fill-[0-9]"),
    back_office=sections("""
        admin/(pages|images|documents|snippets|forms|users|groups|collections|reports|workflows)
        admin/(account|api|bulk|choose-page)
    """),
    not_content=sections("admin search _util"),
    uploads=(*sections("documents/[0-9]+"), "/media/(documents|images|original_images)/"),
)

TEXTPATTERN = Platform(
    "Textpattern",
    signs=words(r"/textpattern/(textpattern\.(js|css)|admin-themes/)"),
    page_parameters=words("s"),
    view_parameters=words("q m pg month author context commented rss atom"),
    not_content=(*sections("textpattern rpc"), *scripts("css")),
    uploads=(*folders("file_download"), "[?&]s=file_download"),
)

_GALLERY = r"/(index|picture)(\.php)?\??"
PIWIGO = Platform(
    "Piwigo",
    signs=words(r"/_data/(combined|i/(upload|galleries))/"),
    view_parameters=words("slideshow metadata display image_order caddie"),
    not_content=(
        # Each list that holds a photo gives it another address. Its album's is the usual one.
        r"/picture(\.php)?\??/[^/]+/"
        "(categories|tags|list|search|favorites|most_visited|best_rated|recent_)",
        f"{_GALLERY}/(list/|search/|recent_(pics|cats)|favorites|(tags|category)/[^/]+/[0-9])",
        f"{_GALLERY}/(.*/)?((posted|created)-(monthly|weekly)|flat(/|$))",
        *scripts("identification register password profile notification nbm popuphelp random ws"),
    ),
    uploads=(*folders("upload/[0-9]{4} galleries"), *scripts("action")),
)

PLATFORMS = (
    WORDPRESS,
    DRUPAL,
    JOOMLA,
    TYPO3,
    GHOST,
    SPIP,
    DOTCLEAR,
    SERENDIPITY,
    E107,
    GRAV,
    MOODLE,
    BITRIX,
    DJANGO_ADMIN,
    WAGTAIL,
    TEXTPATTERN,
    PIWIGO,
)

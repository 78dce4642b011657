"""Software for working together: code hosts, trackers and file sharing."""

from logmap.pages.platforms.record import (
    END,
    LAST,
    TOP,
    Platform,
    between,
    folders,
    pages,
    scripts,
    sections,
    words,
)

_REPOSITORY = f"{TOP}[^/?]+/[^/?]+/"
GITEA = Platform(
    "Gitea or Forgejo",
    signs=words(r"/css/theme-(gitea|forgejo) /assets/img/(gitea|forgejo)[^/]*\.(svg|png)"),
    view_parameters=words("""
        lang q sort state type labels milestone assignee poster tab display style whitespace action
        redirect_to
    """),
    back_office=(
        *sections("user/settings -/admin notifications repo/(create|migrate) org/create"),
        *between(_REPOSITORY, "settings _edit _new _upload issues/new", END),
    ),
    not_content=(
        *sections("user api avatars repo-avatars captcha"),
        *between(
            _REPOSITORY,
            """
            commits? src/commit blame raw media compare archive activity graph find search rss
            forks? stars watchers labels branches pulls/[0-9]+/(files|commits) info/refs
            """,
            END,
        ),
    ),
    titles=(f"{_REPOSITORY}wiki/[^/]+$",),
    uploads=words("/attachments/[0-9a-f-]{36}"),
)

GITLAB = Platform(
    "GitLab",
    signs=words(r"/assets/webpack/(commons-)?pages\. /assets/gitlab_logo"),
    view_parameters=words(
        "ref_type sort state scope search view inline format redirect_to_referer"
    ),
    back_office=(
        *sections("admin dashboard -/(profile|user_settings) (projects|groups)/new"),
        *between("/-/", "settings hooks", END),
    ),
    not_content=(
        *sections("users api search help autocomplete oauth"),
        *between(
            "/-/",
            """
            archive raw blame commits? compare network graphs refs find_file forks starrers
            (project|group)_members merge_requests/[0-9]+/(diffs|commits|pipelines)
            """,
            END,
        ),
        *between("/-/(issues|merge_requests|milestones|labels|snippets)/", "new [0-9]+/edit", LAST),
        *folders(r"[^/]+\.git/info"),
    ),
    titles=words("/-/wikis/[^/]+$"),
    uploads=words("/uploads/([0-9a-f]{32}|-/system)/"),
)

_PROJECT = f"{TOP}projects/[^/]+/"
REDMINE = Platform(
    "Redmine",
    signs=words(r"/(javascripts|assets)/jstoolbar/ /plugin_assets/redmine_"),
    view_parameters=words("sort set_filter query_id per_page format back_url version tab from key"),
    back_office=(
        *sections("my admin settings roles trackers workflows custom_fields auth_sources"),
        *between(_PROJECT, "settings", END),
    ),
    not_content=(
        *sections("login logout account search activity journals watchers queries time_entries"),
        *between(_PROJECT, "search activity repository time_entries", END),
        *between("/issues/", "new gantt calendar report changes [0-9]+/(edit|copy)", END),
        *between(f"{_PROJECT}wiki/", "[^/]+/(edit|history|diff|[0-9]+) date_index export", END),
    ),
    titles=(f"{_PROJECT}wiki/[^/]+$",),
    uploads=sections("attachments"),
)

_TRAC_ROUTE = rf"({TOP}|/trac(\.f?cgi)?/([^/]+/)?)"
TRAC = Platform(
    "Trac",
    signs=words("/chrome/common/(css|js)/"),
    view_parameters=words("""
        action version old_version format rev order desc sort asc from daysback precision replyto
        cnum_edit cnum_hist annotate
    """),
    back_office=between(_TRAC_ROUTE, "admin", END),
    not_content=(
        *between(
            _TRAC_ROUTE,
            "login logout prefs search timeline query newticket changeset log diff export",
            END,
        ),
        # The manual that every new project comes with.
        r"/wiki/(?-i:Trac[A-Z][A-Za-z]+|Inter(MapTxt|Trac|Wiki)|CamelCase|SandBox)$",
        *between(
            "/wiki/Wiki",
            "Formatting Html Macros (New|Delete)Page PageNames Processors RestructuredText(Links)?",
            "$",
        ),
    ),
    titles=(f"{_TRAC_ROUTE}wiki/.",),
    uploads=folders("(raw-|zip-)?attachment/(ticket|wiki|milestone)"),
)

NEXTCLOUD = Platform(
    "Nextcloud",
    signs=words(r"/dist/core-(common|main|login)\.js /remote\.php/(web)?dav /ocs/v[12]\.php/"),
    view_parameters=words("dir path fileid openfile redirect_url requesttoken"),
    back_office=(
        *pages("apps/(files|dashboard|photos|calendar|contacts|activity)"),
        *sections("settings/(user|users|admin|apps)"),
        r"/remote\.php/(webdav|dav/files)/",
    ),
    # Whoever has the address of a share can read it.
    not_content=(
        *sections("s f apps login logout lostpassword call avatar core ocs csrftoken heartbeat"),
        *scripts("remote public status cron"),
        r"/index\.php/s/",
    ),
)

FOSSIL = Platform(
    "Fossil",
    signs=words(r"/(brlist|timeline\.rss|tktview/[0-9a-f]+)$"),
    not_content=between(
        "/",
        """
        setup_[a-z]+ secaudit0 rcvfromlist access_log honeypot sitemap(-[a-z]+)?
        wiki(edit|new|append) tkt(new|edit|history) whistory [fvw]diff finfo annotate blame
        """,
        LAST,
    ),
    # Embedded documentation is rendered as HTML.
    titles=words(r"/doc/[^/]+/[^?]*\.(md|markdown|wiki)$"),
)

OJS = Platform(
    "Open Journal Systems",
    signs=words(r"/lib/pkp/(js|styles|lib|templates)/ /\$\$\$call\$\$\$/page/page/css"),
    not_content=(
        *between(
            r"/index\.php/[^/?]+/",
            """
            login user search help rt notification comment gateway oai api stats admin manager
            management editor copyeditor proofreader reviewer author submissions? workflow
            """,
            END,
        ),
        *folders(r"""
            \$\$\$call\$\$\$ citationstylelanguage rtadmin sectionEditor layoutEditor
            authorDashboard user/(register|setLocale)
        """),
    ),
)

OSTICKET = Platform(
    "osTicket",
    signs=words(r"/(js|css)/osticket\.(js|css) /scp/(autocron|tickets)\.php"),
    not_content=(
        *folders("scp"),
        *scripts("account profile pwreset view tickets logo file ajax offline"),
    ),
)

PLATFORMS = (GITEA, GITLAB, REDMINE, TRAC, FOSSIL, NEXTCLOUD, OJS, OSTICKET)

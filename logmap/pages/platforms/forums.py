"""Forums. The older ones answer a stranger in a members' area with a login form and a 200."""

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

PHPBB = Platform(
    "phpBB",
    signs=words(r"/styles/(prosilver|subsilver2)/ /template/forum_fn\.js /view(topic|forum)\.php"),
    page_parameters=words("t f"),
    view_parameters=words("sid p view hilit sk sd st mode hash watch unwatch bookmark mark style"),
    not_content=(
        *scripts("ucp mcp posting memberlist search viewonline report cron feed faq style"),
        *folders(r"app\.php/(feed|help|cron|user|post) adm/index\.php"),
        *sections("adm"),
        r"/viewtopic\.php(\?f=[0-9]+)?$",  # What is left of a link to one post.
        r"/viewtopic\.php\?(.*&)?p=",
    ),
    uploads=scripts("download/file"),
)

FLUXBB = Platform(
    "FluxBB",
    signs=words(
        r"/style/(Air|Earth|Fire|Cobalt|Lithium|Mercury|Oxygen|Radium|Sulfur|Technetium)\.css"
    ),
    view_parameters=words("pid action"),
    not_content=scripts("extern misc post edit delete moderate userlist help admin_[a-z]+"),
)

MYBB = Platform(
    "MyBB",
    signs=words(r"/cache/themes/theme[0-9]+/ /jscripts/general\.js"),
    page_parameters=words("tid fid aid"),
    view_parameters=words("pid action mode highlight sortby order datecut prefix my_post_key"),
    not_content=(
        *scripts("""
            member memberlist usercp2? modcp moderation private newreply newthread editpost search
            printthread sendthread ratethread report reputation online showteam calendar misc
            captcha task xmlhttp syndication polls warnings archive/index
        """),
        *sections("admin"),
        r"/thread-[0-9]+-(lastpost|newpost|next(newest|oldest)|post-[0-9]+)\.html",
        r"/(post|user|calendar)-[0-9][^/]*\.html",
    ),
    uploads=(*scripts("attachment"), *sections("uploads")),
)

SMF = Platform(
    "SMF",
    signs=words(
        r"""
        /Themes/default/scripts/(script|theme|smf_[a-z_]+|minified_[0-9a-f]+)\.js
        /Smileys/(default|fugue)/
    """
    ),
    page_parameters=words("topic board"),
    view_parameters=words("action PHPSESSID msg prev_next sort wap wap2 imode topicseen theme"),
    not_content=(
        "[?&;]action=",
        r"[?&/]topic[=,][0-9]+\.(msg|new|from)",
        "[?&](topic|board)=[^&]*(;|%3B)",
        *scripts("SSI ssi_examples cron proxy"),
    ),
    uploads=sections("attachments"),
)

VBULLETIN = Platform(
    "vBulletin",
    signs=words("/clientscript/vbulletin[_-] /js/(header|footer)-rollup-[0-9]"),
    page_parameters=words("t f"),
    view_parameters=words("s p do goto mode highlight sort order daysprune pp styleid langid"),
    not_content=(
        *scripts("""
            login register member memberlist profile usercp usernote private subscription search
            newreply newthread newattachment editpost postings poll printthread showpost showgroups
            sendmessage report reputation threadrate moderator online calendar misc ajax external
            cron image archive/index
        """),
        *folders("admincp modcp"),
        r"/showthread\.php\?(.*&)?p=",
    ),
    uploads=scripts("attachment"),
)

_XENFORO_ROUTE = rf"({TOP}|/index\.php\?)"
XENFORO = Platform(
    "XenForo",
    signs=words("/js/(xf|xenforo)/ /styles/default/xenforo/"),
    view_parameters=words("order direction prefix_id last_days _xfToken _xfResponseType"),
    back_office=between(
        _XENFORO_ROUTE,
        "account/(account-details|preferences|alerts|security) conversations direct-messages",
        END,
    ),
    not_content=(
        *between(
            _XENFORO_ROUTE,
            """
            account login logout register lost-password search whats-new find-new find-threads
            goto posts misc online watched
            """,
            END,
        ),
        *between("[/?]threads/[^/]+/", "post-[0-9]+ latest unread reply watch", LAST),
        *between("[/?]forums/[^/]+/", r"post-thread create-thread mark-read index\.rss", LAST),
        *scripts("admin css proxy job deferred"),
    ),
    uploads=sections("(data/)?attachments"),
    sitemap="/sitemap.xml",
)

DISCOURSE = Platform(
    "Discourse",
    signs=words(r"""
        /stylesheets/discourse-[a-z_-]+_[0-9a-f]{40}\.css /letter_avatar_proxy/
        /user_avatar/[^/]+/[^/]+/[0-9]+/ /message-bus/[0-9a-f]{32}/
    """),
    view_parameters=words("u order ascending status filter username_filters tl api_key"),
    back_office=sections("admin review"),
    not_content=(
        *sections("""
            auth email search session user-api-key badges my g u login signup invites raw posts
            message-bus new-topic tag/[^/]+/l c/.+/l
        """),
        *pages("t/[^/]+/[0-9]+/([0-9]+|last|print)"),
    ),
    uploads=sections("uploads secure-uploads"),
    sitemap="/sitemap.xml",
)

FLARUM = Platform(
    "Flarum",
    signs=words(r"/assets/forum-[a-z]{2}(-[a-z0-9]+)?\.js /assets/extensions/flarum-"),
    view_parameters=words("q sort near"),
    back_office=pages("admin settings notifications"),
    not_content=(
        *sections("api u auth confirm reset login logout register notifications/unsubscribe"),
        *pages("d/[0-9][^/]*/[0-9]+ manifest opensearch"),
    ),
    uploads=words("/assets/(files|avatars)/"),
)

NODEBB = Platform(
    "NodeBB",
    signs=words(r"/nodebb\.min\.js /plugins/nodebb-"),
    view_parameters=words("sort lang term filter loggedin _"),
    back_office=sections("admin unread notifications flags post-queue ip-blacklist"),
    not_content=(
        *sections("api login register reset confirm compose outgoing search chats user post"),
        *pages("(topic|category)/[0-9]+/[^/]+/[0-9]+ s?ping users"),
    ),
    uploads=words("/assets/uploads/"),
    sitemap="/sitemap.xml",
)

PLATFORMS = (PHPBB, FLUXBB, MYBB, SMF, VBULLETIN, XENFORO, DISCOURSE, FLARUM, NODEBB)

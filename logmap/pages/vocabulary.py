"""The names that rules look for. An entry is a regex, and matches without regard to case."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def any_of(*lists: tuple[str, ...]) -> str:
    return "(?:" + "|".join(entry for entries in lists for entry in entries) + ")"


def ending_in(*extensions: tuple[str, ...]) -> str:
    return rf"(?i)\.{any_of(*extensions)}$"


# Extensions.

HTML = _words("html htm xhtml shtml")
DOCUMENTS = _words("pdf doc docx odt rtf ppt pptx odp xls xlsx ods epub ps")
SERVER_SCRIPTS = _words("php[3-8]? phtml asp aspx jsp jspx cfm cgi pl do action")
PAGE_EXTENSION = rf"\.{any_of(HTML, SERVER_SCRIPTS)}"
FILE_EXTENSION = rf"\.{any_of(HTML, SERVER_SCRIPTS, DOCUMENTS)}"

PAGE_PARTS = _words("""
    css less scss sass js mjs cjs map wasm xsl xslt htc axd webmanifest manifest appcache
    png jpe?g jpe jfif gif webp avif heic svgz? ico cur bmp tiff? xbm xpm psd eps
    woff2? ttf otf eot swf
""")
MEDIA = _words("""
    mp3 wav ogg oga opus flac aac m4a wma midi? au aiff? ram m3u8? mpd vtt srt
    mp4 m4v m4s webm ogv mov qt avi wmv flv mkv mpe?g 3gp
""")
ARCHIVES = _words("""
    zip gz tgz bz2 tbz2? xz txz zst br 7z rar tar z iso img dmg exe msi dll so bin
    deb rpm apk pkg jar war gem whl xpi crx cab torrent sig asc md5 sha1 sha256
""")
SOURCE_CODE = _words("""
    c cc cpp cxx h hpp cs vb java class py pyc rb pm xs go rs swift kt lua tcl el vim ts tsx jsx
    vue sh bash zsh bat ps1 m4 mk spec patch diff tex md markdown rst tpl twig erb inc cshtml ascx
""")
DATA = _words("""
    xml json jsonl ndjson geojson csv tsv dat parquet rss atom rdf opml ics xcal vcf kml gpx dtd xsd
""")
ASSETS = (PAGE_PARTS, MEDIA, ARCHIVES, SOURCE_CODE, DATA)

SECRET_EXTENSIONS = _words(r"""
    bak backup bkp old orig save sav swp swo tmp temp part dist sql sqlite3? db mdb dump dmp core
    log access pcap pcapng cap har eml mbox pst
    key pem crt csr der p12 pfx jks keystore ppk kdbx gpg ovpn
    env ini conf cnf cfg config properties ya?ml toml tfstate tfvars lock htaccess htpasswd
""")
"""These count even with a rotation number or an archive's extension after them."""

# Whole file names.

INDEX_FILES = (
    *(f"{name}.{extension}" for name in ("index", "default") for extension in HTML),
    *_words(
        "index.php index.asp index.aspx default.asp default.aspx index.jsp index.cfm index.cgi"
    ),
)
"""Plain names, in the order in which servers usually try them."""

FEEDS = _words("feeds? feed/comments rss2? atom trackback embed")
TOPIC_FOLDERS = _words("tags? category topics? wiki")

SITE_FILES = _words(r"""
    (robots?|ads|app-ads|humans|security|llms|llms-full)\.txt
    google[0-9a-z]*[0-9][0-9a-z]*\.html bingsiteauth\.xml (yandex|baidu_verify)_[\w-]+\.(html|txt)
    (pinterest-|naver)[0-9a-f]{5,}\.html apple-app-site-association [0-9a-f-]{8,128}\.txt
""")
ERROR_PAGES = _words(r"""
    (40[0134]|410|50[0234x])\.[a-z]+ 404/? (error|not-?found|page-not-found|offline)(\.[a-z]+|/)?
    errors?[/_-]?(\d{3}|http_)[^/]* error_docs/.+ (wartung|onderhoud|manutenzione)\.[a-z]+
    (maintenance|iisstart|index\.nginx-debian|under-?construction)\.[a-z]+
    defaultsite test[0-9]*\.html?
""")
"""Directly below the base URL: deeper down, `404.html` may be the 404th post."""

PROJECT_TEXTS = _words(
    r"(readme|licen[cs]e|copying|changelog|install|upgrade|todo|requirements)\.txt"
)

SECRET_FILES = _words(r"""
    (access|error|debug)[_.-]log([_.-][0-9].*)? id_(rsa|dsa|ecdsa|ed25519)(\.pub)? authorized_keys
    (passwords?|passwd|secrets?|credentials?)\.(txt|csv|json|xml|xlsx?|docx?)
    (backup|dump|db|database|www|htdocs|site)([_.-][^/]*)?\.(zip|tar|tgz|gz|bz2|xz|7z|rar)
    (config|configuration|settings|database|db)(\.inc|\.local)?\.(php|json|xml|py)
    (composer|package|package-lock|appsettings[^/]*)\.json dockerfile thumbs\.db
    _*(php)?info\d*\.php (install|setup)\.php test(\d*|mysql|db|mail)\.php
""")

PROBES = (
    r"\.env[.\w]*",
    r"\.(git|svn|hg)/.*",
    r"\.(aws|ssh|docker|vscode)/.*|\.ds_store",
    r"(wordpress/|wp/|blog/)?(wp-login\.php|xmlrpc\.php|wp-admin/.*|wp-includes/wlwmanifest\.xml)",
    r"wp-config\.php.*|config\.(php|json|yml)",
    r"(phpmyadmin|pma|myadmin)(/.*)?|adminer\.php",
    r"(phpinfo|info|test)\.php",
    r"(shell|cmd|wso|alfa|c99|r57|up|x)\.php",
    r"vendor/phpunit/.*",
    r"actuator(/.*)?",
    r"administrator(/.*)?|admin\.php",
    r"boaform/.*|hnap1/?|cgi-bin/luci.*|gponform/.*",
    r"owa/.*|autodiscover/.*|ecp/.*",
    r"manager/html|solr/.*|_ignition/.*|telescope/.*|server-status",
)
"""What scanners ask every server for, by product. No real site runs many of them."""
PROBE = f"(?i)^/+{any_of(PROBES)}$"

# Folders.

PRIVATE_AREAS = _words("""
    adm admin administrator administration cron backend backoffice cpanel dashboard manage
    log-?in log-?out log-?on log-?off sign[_-]?in sign[_-]?out sign[_-]?up register auth oauth2? sso
    accounts? my-?account settings billing invoices orders cart basket checkout
    users?/(log-?in|log-?out|sign_in|sign_out|sign_up|regist(er|ration)|password|reset|edit)
    password reset reset-password password[_-]reset forgot-password verify-email unsubscribe
    order/.+ invoice inbox customer/account sales/order identity/account node/[0-9]+/(edit|delete)
    mein-konto warenkorb kasse mon-compte panier mi-cuenta carrito admin[0-9]\\w*
    my[_-]?(profile|orders|bookings|messages|network|friends|contacts|favou?rites|wishlist|listings)
    mi[_-]perfil mis[_-](pedidos|anuncios|datos) mon[_-]profil mes[_-](commandes|annonces)
    mein[_-]profil meine[_-](bestellungen|daten) minha[_-]conta meus[_-]pedidos mijn[_-]account
    (area|portal|pa[i]?nel|espace|zona)[_-]?(d[eio]l?[_-]?)?(client(es?|i|s)?|alu(no|mnos?)|socios?)
    (area|portal|pa[i]?nel|espace|zona)[_-]?(d[eo]l?[_-]?)?(franqueado|membres?|adherents?|usuarios?)
    (area|zona)[_-]?(restrita|privada|riservata) (client|customer|member)s?[_-]?(area|portal|panel)
    admin[_-]?(panel|area|cp|dashboard) kundenbereich mitgliederbereich
    (install(er|ation)?|setup)/(index|install|setup)\\.php
    api graphql staging preview _?drafts private internal intranet debug tmp temp backups?
""")
"""Private as the first segment only: `/docs/admin/setup.html` is public."""

COMMON_TOPICS = _words("""
    backups? register api graphql preview debug staging settings billing password oauth2? sso auth
    tmp temp
""")
"""Of those, the ones that may also be a post's whole name. A fetch can tell."""

BACK_OFFICES = _words("""
    adm admin[0-9]\\w* admin administrator administration backend backoffice dashboard wp-admin
""")
"""Whoever is served a page in one of these works there."""

LOGINS = _words("""
    log[_-]?(in|on|out|off) sign[_-]?(in|on|out) auth(enticat[a-z]+)?\\b sessions?\\b sso\\b oauth
    anmeld[a-z]+ einloggen connexion acceso ingres[oa]r? entrar accedi inloggen giris logowanie
    oturum-?ac
""")
"""At the start of any word of a path."""

LOGOUTS = _words("""
    log[_-]?(out|off) sign[_-]?(out|off) abmeld ausloggen deconnexion cerrar[_-]?sesion uitloggen
""")
"""At the start of any word of a path."""

CALLBACKS = _words(r"""
    (auth|sso|saml|oidc|openid|log-?in|sign-?in|connect|session).*(callback|/complete|/verify)
    ^/callback/?$ /signin-[a-z]+$ /login/oauth2/code/ /complete/[a-z0-9-]+/$ redirect_uri$
    magic[_-]?(link|login) /connect/[^/]+/check$ /openid-connect/
""")
"""Where a provider of logins, or a mailed link, sends a visitor who has logged in."""

OWN_PAGES = _words("""
    (my[_-]?)?(accounts?|profile|settings|inbox|notifications|messages|orders|dashboard) me my
    mein-konto mon-compte mi-cuenta
""")
"""As the first or second segment. Some sites show strangers a login form there."""

PUBLIC_FORMS = _words("""
    comment contact kontakt contatt feedback enquir inquir subscri newsletter search buscar suche
    cart basket warenkorb panier carrito wishlist compare poll vote rating review like
    ajax[^/]*/?$ xmlrpc cron track beacon analytic statistic collect csp-report consent cookie
    lang currency setlang captcha webhook ping
    [a-z]+search [a-z]*srch send[_-]?(e?mail|form) (send|mail|mailer)\\.php formmail
""")
"""Where anyone may post, so that posting shows no login. At the start of any word of a path."""

_ROLE = "(admin|user|member|customer|client|staff|student|teacher|employee|agent|vendor|partner)s?"
_PASSWORD = "(pass(word|wd)?|pwd|contrasena|clave|senha|passwort|wachtwoord|mat[_-]khau|usuario)"

FORMS = _words(f"""
    ({_ROLE}[_-]?|_)?(log[_-]?(in|on)|sign[_-]?(in|up))([_-]?({_ROLE}|page|form))? singup
    {_ROLE}[_-]?regist(er|ration) regist(er|ration)[_-]?({_ROLE}|form)
    forgot([_-][a-z]+)? forgotten oubli[_-]?(pass|mdp) recover recuperar resetting/request
    (forg[eo]t(ten)?|lost|reset|change|recover|new)[_-]?(your[_-]|my[_-])?pass(word|wd)
    (recuperar?|olvide|restablecer|cambiar|nueva|esqueci|redefinir|lupa|quen)[_-]?{_PASSWORD}
    {_PASSWORD}[_/-]?(reset|recovery|vergessen|vergeten|dimenticata) esqueci[_-]minha[_-]senha
    (mot[_-]de[_-]passe|mdp)[_-]oublie sifremi[_-]unuttum solicitar[_-]recuperacion
    (set|create|choose)[_-]?(new[_-]?)?password
    (definir|reinitialiser)[_-](mon[_-])?mot[_-]de[_-]passe
    resend[_-]?(activation|confirmation|verification) e?mail[_-]?verif(y|ication) verify[_-]?e?mail
    captcha[_-]?(im(g|age))? oturum[_-]?ac uye[_-]?girisi
    anmelden connexion inloggen (inicio|iniciar)[_-](de[_-])?sesion ingresar acceder accedi entrar
    logowanie prihlaseni giris([_-]yap)? masuk dang[_-]nhap vhod avtorizaci[yj]a logga[_-]in
    registro registrarse registrati registrazione registrieren registrierung registreren cadastro
    rejestracja registrace registraci[yj]a registrasi kayit[_-]ol uye[_-]ol dang[_-]ky
""")
"""Forms, as the last segment or as a parameter's value."""

PAGE_OF = "((page|pagina)[_-](de[_-])?)?"
"""What a form's name may begin with."""

HELPING_SCRIPTS = _words(r"""
    register subscribe comment \w*captcha\w* send[_-]?(e?mail|form)? mailer search\w+ \w*srch
    header footer sidebar navbar
""")
"""As a script's name: it takes a form, or makes a part of other pages."""

WIKI_LISTS = _words("(?-i:RecentChanges|RecentlyCommented|PageIndex|TitleIndex|FindPage)")
"""As the last segment: what a wiki makes of its other pages."""

PARTS = _words("header footer sidebar navbar nav menu")
PART_FOLDERS = _words("inc includes? partials templates? layouts?")
"""A file of one of those names in one of these is loaded into other pages."""

CARTS = _words("""
    carts (shopping|view|my)[_-]?(cart|bag|basket) wish[_-]?list
    winkelwagen winkelmand(je)? afrekenen carrello carrinho cesta finalizar[_-]compra merkzettel
    koszyk kosik kosar korzina sepet(im)? varukorg handlekurv indkobskurv ostoskori
    cos(ul-meu|-de-cumparaturi) gio[_-]hang thanh[_-]toan keranjang
""")
"""As the first segment: what one visitor has picked."""

THANKS = _words("""
    thank[_-]?you([_-]?page)? gracias merci danke obrigado grazie bedankt terima[_-]kasih spasibo
    (order|payment|booking|reservation|form|contact|registration)[_-]?(success(ful)?|confirmed|failed)
    (order|booking)[_-]?(confirmation|received|complete) confirmation[_-](de[_-])?commande
    bestellbestaetigung pedido[_-](confirmado|recibido)
""")
"""As the first segment: where a form leads."""

TRIAL_HOMES = _words("""
    home[0-9] (index|home)[_-]?(old|new|test|copy|backup|bak)[0-9]? test[_-]?(index|home)
""")
"""As a whole path: a designer's other versions of the home page."""

COURTESY_PAGES = _words("""
    privacy([_-]?(policy|notice|statement))? cookies?[_-]policy (refund|return|shipping)[_-]policy
    terms([_-](of[_-](use|service)|(and[_-])?conditions))? disclaimer imprint legal[_-]notice
    data[_-]?protection gdpr faqs?
    about([_-]?us)? contact([_-]?us)? impressum datenschutz(erklaerung)? agb kontakt u?e?ber[_-]uns
    mentions[_-]legales cg[uv] a[_-]propos qui[_-]sommes[_-]nous chi[_-]siamo contatti over[_-]ons
    politica[_-]de[_-](privacidade?|cookies) aviso[_-]legal quienes[_-]somos quem[_-]somos
    term(in)?os([_-](de[_-]uso|y[_-]condiciones))? (sobre[_-])?nosotros contac?to
    gizlilik([_-]politikasi)? kullanim[_-](sartlari|kosullari) hakkimizda iletisim
""")
"""As a whole path: what a site tells everyone about itself."""

EDITING_SCRIPTS = _words("""
    add create edit delete ajout(er)? modifier supprimer agregar crear editar publicar eliminar
    aggiungi modifica elimina cadastrar excluir
""")
"""Before an underscore in a script's name, as in `edit_profile.php`."""

GUESSES = _words("wp wordpress blog cms site old test demo dev sql db")
"""Folders in which scanners look for a forgotten install."""

EDITS = _words("add create submit edit update delete reply new-?(reply|thread|post|topic) print")
"""Forms and copies, as the last segment of several, as a script, or as a parameter's value."""

SEARCHES = _words("search buscar busca busqueda suche recherche cerca ricerca zoeken szukaj poisk")
"""As the first segment, or as a script."""

ACTIONS = _words("""
    log-?out log-?off sign[_-]?out unsubscribe add[_-]to[_-]cart my[_-]?account
    [0-9]+/(delete|remove|approve|reject|cancel|like|vote) (delete|remove|approve|vote)/[0-9]+
    opt-?out/[^/]+ (newsletter|e-?mail)/confirm cache/(clear|flush) (clear|flush)[_-]?cache
    (accept|reject)[_-]?cookies abmelden deconnexion cerrar-sesion
    (members?|users?)/[^/]+/(notifications|messages|inbox|settings|preferences|friends/requests)
""")
"""Private as any segment: a mere request may act, or the page is one visitor's own."""

PRIVATE_PRODUCTS = _words(r"""
    wp-admin wp-json wp-includes wp-[a-z0-9-]+\.php
    wp-content/(plugins|mu-plugins|themes|cache|upgrade|updraft|ai1wm-backups|$)
    woocommerce_uploads wpforms gravity_forms wpo_wcpdf[^/]* wc-logs
    xmlrpc\.php phpmyadmin adminer(\.php)? phpinfo(\.php)? swagger(-ui)?(\.html)? actuator
    server-status server-info nginx_status healthz healthcheck readyz livez
    _profiler _debugbar __debug__ _ignition elmah\.axd trace\.axd _vti_[a-z]+ autodiscover
    web-inf meta-inf app_data node_modules vendor/(composer|phpunit) cdn-cgi
""")
"""Private as any segment."""

PRIVATE_TOOLS = _words("""
    pma myadmin dbadmin
    kibana grafana prometheus jenkins munin nagios awstats webalizer piwik matomo webmail roundcube
""")
"""Private as the first segment. Deeper down they are more likely what an article is about."""

MONITORING = _words("health status ping metrics")
"""Private as a whole path, unless the site has a section of that name."""

ASSET_FOLDERS = _words("images? img icons gifs css js fonts movies sounds videos uploads")

# Query parameters.

PRIVATE_PARAMETERS = _words(r"""
    q kw query .*(search|keyword|suche|busca|recherche).* keys terms? find text
    .*(token|secret|passw|pwd|sess|nonce|csrf|mail|phone|login|captcha|signat).* sid code
    .*(key|hash) (.*[_-])?(key|hash|pass|sig|o?auth)([_-].*)? user(name)? otp invite state ticket
    .*(redirect|return|referr?er|callback).* .*ur[il] ur[il].* next destination back goto continue
    ref refer _ _pjax .*(cache|random|debug|facet|filter).* ra?nd cb v ver version ts timestamp time
    (add|remove|delete)([_-].*)? add(to)?(cart|basket|wishlist) .*(\[|%5B)[0-9]*(\]|%5D)
""")
"""Never learned: their values are typed, ticked, secret or noise, or they act."""

_GAP = r"(%20|\+|/\*\*/)+"
INJECTIONS = (
    rf"('|%2[27]|[0-9)]){_GAP}(and|or){_GAP}[(0-9'%]",
    rf"union({_GAP}all)?{_GAP}select|select({_GAP})?\*|(sleep|benchmark|char|concat)(\(|%28)",
    r"('|%2[27])(A=0|&|$)|%3Cscript|\.\.(/|%2F)|%00",
)
"""What scanners put in a value, to see whether a script is open to attack."""

SEARCH_LETTERS = _words("s k")
"""A search on most sites, but a section, a slug or a key on some."""

VIEW_PARAMETERS = _words("""
    action do task op mode (sort|order).* dir direction limit per_?page print.* format output
    lang(uage)? locale currency theme skin style layout tmpl tab replyto.* from to source src
    msg message err(or)? success notice alert
""")
"""They change a page, and name one only beside a parameter that does."""

COMMANDS = _words("action cmd command do op task plugin")
TOOLS = _words("""
    diff history revisions? backup raw source blame annotate export rename (un)?freeze (un)?lock
    upload attach search (file|page)list backlinks? related
""")
"""As the value of one of those parameters, these work on a page and are none."""

TABS = _words("""
    diff revisions raw source blame annotate backlinks referrers watch feedback share amp
""")
"""As the last segment below several pages, these work on a page and are none."""

PAGING = _words("page pg start offset paged pagina seite")
GENERIC_PARAMETERS = (*PAGING, "lang", "year")
"""Unrelated scripts use these with the same values."""

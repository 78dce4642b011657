"""Shops. A customer who has logged in is in a back office too."""

from logmap.pages.platforms.record import (
    END,
    LAST,
    SLASH,
    Platform,
    between,
    folders,
    pages,
    scripts,
    sections,
    values,
    words,
)

WOOCOMMERCE = Platform(
    "WooCommerce",
    signs=words("/wp-content/plugins/woocommerce/ /wp-json/wc/store/"),
    page_parameters=words("product product_cat product_tag"),
    view_parameters=words("""
        add-to-cart remove_item removed_item undo_item wc-ajax wc-api key orderby min_price
        max_price rating_filter
    """),
    not_content=(
        *sections("cart basket checkout my-account wc-api wc-auth"),
        # These follow the account and checkout pages under whatever name the shop gave those.
        *folders("(order-pay|order-received|view-order)/[0-9]+"),
        *between("/[^/]+/", "edit-account edit-address lost-password customer-logout", END),
    ),
    uploads=folders("woocommerce_uploads"),
)

MAGENTO = Platform(
    "Magento",
    signs=words("""
        /static/(version[0-9]+/)?frontend/[^/]+/[^/]+/[a-z]{2}_[a-z]{2}/
        /skin/frontend/ /js/(mage|varien)/ /media/catalog/product/cache/
    """),
    view_parameters=words("""
        SID ___store ___from_store product_list_mode product_list_order product_list_limit
        product_list_dir dir order mode limit price q
    """),
    back_office=(
        *pages("customer/account(/index|/edit)? wishlist"),
        *sections("customer/address sales/order newsletter/manage review/customer"),
    ),
    not_content=(
        *sections("""
            checkout customer catalogsearch search wishlist sendfriend sales/guest rest graphql
            catalog/product_compare review/product newsletter/subscriber page_cache stores/store
        """),
        *folders("(uenc|referer)/[a-z0-9,~_%-]{20,}"),
        *pages(r"release_notes\.txt license(_afl)?\.(txt|html)"),
    ),
    uploads=words("/media/(catalog|wysiwyg|downloadable|customer|import)/"),
)

_PRESTASHOP_ACCOUNT = "my-account identity address(es)? order-(detail|follow|return|slip)"
_PRESTASHOP_FORMS = "cart order order-(opc|confirmation) guest-tracking search registration"
PRESTASHOP = Platform(
    "PrestaShop",
    signs=words("/modules/ps_[a-z]+/ /[0-9]+-(home|large|medium|small|cart)_default/"),
    page_parameters=words("controller id_product id_category id_cms id_manufacturer id_supplier"),
    view_parameters=words("""
        order orderby orderway n q s search_query back token id_currency SubmitCurrency
        resultsPerPage content_only ajax action add
    """),
    back_office=(
        *pages("my-account identity addresses order-history credit-slip"),
        *values("controller", "my-account identity addresses history discount order-slip"),
    ),
    not_content=(
        *pages(f"{_PRESTASHOP_ACCOUNT} {_PRESTASHOP_FORMS} login password-recovery quick-order"),
        *pages("connexion recherche commande panier mot-de-passe-oublie"),
        *values("controller", f"{_PRESTASHOP_ACCOUNT} {_PRESTASHOP_FORMS} authentication password"),
        *values("controller", "admin[a-z]+ pdf-[a-z-]+ get-file pagenotfound statistics"),
        *sections("module/(ps_[a-z]+|blockwishlist|productcomments)"),
    ),
    uploads=sections("upload download img/(p|cms)"),
)

OPENCART = Platform(
    "OpenCart",
    signs=words("/catalog/view/(javascript|theme|stylesheet)/"),
    page_parameters=words("route product_id path manufacturer_id information_id"),
    view_parameters=words("""
        sort order limit filter filter_name search tag description sub_category tracking redirect
        token user_token customer_token
    """),
    back_office=values(
        "route", f"account{SLASH}(account|edit|password|address|order|download|reward|transaction)"
    ),
    not_content=(
        f"[?&]route=(account|affiliate|checkout|api|tool|error|extension|feed){SLASH}",
        f"[?&]route=product{SLASH}(search|compare|review|product({SLASH}|[.]|%7C))",
        f"[?&]route=common{SLASH}(cart|currency|language|login|dashboard|maintenance)",
        f"[?&]route=information{SLASH}information({SLASH}|[.]|%7C)",
        *sections("admin"),
    ),
    uploads=words("/image/(catalog|data)/ /storage/(upload|download)/"),
)

SHOPWARE = Platform(
    "Shopware",
    signs=words(r"""
        /widgets/checkout/info /bundles/storefront/ /theme/[0-9a-f]{32}/(css|js)/
        /themes/Frontend/Responsive/ /web/cache/[0-9]+_[0-9a-f]{32}\.
    """),
    view_parameters=words("""
        order properties manufacturer min-price max-price rating search redirectTo sSearch sSort
        sPerPage sViewport
    """),
    back_office=sections("account/(profile|address|orders|payment)"),
    not_content=(
        *sections("account checkout widgets store-api admin backend"),
        *pages("search suggest wishlist compare note register address listing"),
    ),
    uploads=sections("media/(image|pdf|[0-9a-f]{2})"),
    sitemap="/sitemap.xml",
)

# Zen Cart grew out of osCommerce: what is a script in one is a `main_page` in the other.
_OSCOMMERCE_ACCOUNT = "account(_[a-z_]+)? address_book(_process)?"
_OSCOMMERCE_FORMS = """
    login logoff create_account(_success)? password_(forgotten|reset) (info_)?shopping_cart
    checkout_[a-z_]+ advanced_search(_result)? product_reviews_write tell_a_friend popup_[a-z_]+
    cookie_usage ssl_check redirect download
"""

ZEN_CART = Platform(
    "Zen Cart",
    signs=words("/includes/templates/[^/]+/(css|jscript|buttons)/"),
    page_parameters=words("main_page products_id cPath manufacturers_id id"),
    view_parameters=words("zenid action sort disp_order alpha_filter_id filter_id keyword"),
    back_office=values("main_page", _OSCOMMERCE_ACCOUNT),
    not_content=(
        *values("main_page", _OSCOMMERCE_FORMS),
        *values("main_page", "search(_result)? time_out page_not_found unsubscribe order_status"),
        *values("main_page", "gv_(faq|redeem|send) ask_a_question down_for_maintenance"),
    ),
)

OSCOMMERCE = Platform(
    "osCommerce",
    signs=words(r"""
        /includes/languages/[a-z]+/images/buttons/ /ext/jquery/ui/redmond/ /product_info\.php
    """),
    page_parameters=words("products_id cPath manufacturers_id"),
    view_parameters=words("osCsid action sort filter_id keywords currency"),
    back_office=scripts(_OSCOMMERCE_ACCOUNT),
    not_content=(*scripts(_OSCOMMERCE_FORMS), *sections("(catalog/)?admin")),
)

OSCAR = Platform(
    "django-oscar",
    signs=words("/oscar/(js/oscar/|css/(styles|dashboard))"),
    view_parameters=words("q sort_by selected_facets next"),
    back_office=(
        *sections("accounts/(profile|orders|addresses|emails|notifications|change-password)"),
        *sections("dashboard/(catalogue|orders|users|offers|vouchers|reports|pages|reviews)"),
        *pages("dashboard"),
    ),
    not_content=(
        *sections("accounts basket checkout dashboard password-reset search"),
        f"/reviews/(add|[0-9]+/vote){LAST}",
    ),
    uploads=words("/media/images/products/"),
)

PLATFORMS = (WOOCOMMERCE, MAGENTO, PRESTASHOP, OPENCART, SHOPWARE, ZEN_CART, OSCOMMERCE, OSCAR)

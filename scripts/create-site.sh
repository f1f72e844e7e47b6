#!/usr/bin/env bash
# Adds a WordPress site to the running stack, with a database of its own and one active plugin.
# Usage, under with-site.sh: create-site.sh <name> <plugin folder> [--multisite]
# The site's folder is $QUEUETY_STACK/<name> and its database is wordpress_<name>.

source "$(dirname "$0")/lib/common.sh"

name=${1:?name}
plugin=$(realpath -e "${2:?plugin folder}")
site=${QUEUETY_STACK:?run this under with-site.sh}/$name

wp() {
	php "$QUEUETY_WP_CLI" --path="$site" --quiet "$@"
}

"$root/scripts/database.sh" sql "$QUEUETY_STACK/db" "CREATE DATABASE wordpress_$name"
# Sites share wp-includes, which is most of WordPress. The other files find their site by their own path.
mkdir "$site"
find "$wordpress_files/wordpress" -mindepth 1 -maxdepth 1 ! -name wp-includes -exec cp -a -t "$site" {} +
ln -s "$wordpress_files/wordpress/wp-includes" "$site"
mkdir -p "$site/wp-content/mu-plugins" "$site/wp-content/plugins"
cp "$root/scripts/site/wp-config.php" "$site"
cp "$root/scripts/site/offline.php" "$site/wp-content/mu-plugins"
ln -s "$plugin" "$site/wp-content/plugins/queuety"

install=(--url=http://localhost --title=Queuety --admin_user=admin --admin_email=admin@example.com --skip-email)
if [[ ${3:-} == --multisite ]]; then
	wp core multisite-install "${install[@]}" --skip-config >/dev/null
	touch "$site/.multisite"
	wp plugin activate queuety --network
else
	wp core install "${install[@]}" >/dev/null
	wp plugin activate queuety
fi

#!/usr/bin/env bash
# Builds the plugin's zip, and a .deb of the extension for this machine's PHP.
# Usage: dist.sh [folder]    dist by default. DEBFULLNAME and DEBEMAIL name the package's maintainer.

source "$(dirname "$0")/lib/common.sh"

output=$(realpath -m "${1:-$root/dist}")
php=$(php_version)
version=$(extension_version)
plugin_version=$(sed -n 's/^ \* Version: *//p' "$root/wp-plugin/queuety.php")
[[ $version == "$plugin_version" ]] || die "the extension is $version and the plugin is $plugin_version"

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output"
cd "$work"

build_zip() {
	local zip=$output/queuety-$version.zip
	cp -r --no-preserve=mode "$root/wp-plugin" queuety
	cp --no-preserve=mode "$root/LICENSE" queuety
	rm -f "$zip"
	zip -qrX "$zip" queuety
	echo "$zip"
}

# library_dependencies <shared object>
library_dependencies() {
	# dpkg-shlibdeps insists on this file. It also warns of each symbol that PHP itself provides.
	install -D /dev/null debian/control
	dpkg-shlibdeps --warnings=0 -O "$1" 2>shlibdeps.log | sed 's/^shlibs:Depends=//' || die "$(<shlibdeps.log)"
}

build_deb() {
	local docs=deb/usr/share/doc/php$php-queuety library architecture libraries file
	library=deb$(extension_folder)/queuety.so
	install -D -m 644 "$extension" "$library"
	strip --strip-unneeded "$library"
	install -D -m 644 -t "deb/etc/php/$php/mods-available" "$root/packaging/queuety.ini"
	install -D -m 644 -t deb/usr/lib/systemd/system "$root/packaging/queuety-worker@.service"
	install -D -m 644 -t "$docs/examples" "$root/packaging/supervisor.conf"
	install -m 644 "$root/LICENSE" "$docs/copyright"

	architecture=$(dpkg --print-architecture)
	libraries=$(library_dependencies "$library")
	local values=(
		-e "s#@PHP@#$php#g" -e "s#@VERSION@#$version#" -e "s#@ARCHITECTURE@#$architecture#"
		-e "s#@API@#$(php-config"$php" --phpapi)#" -e "s#@LIBRARIES@#$libraries#" -e "s#@SIZE@#$(du -sk deb | cut -f1)#"
		-e "s#@MAINTAINER@#${DEBFULLNAME:-Queuety maintainers} <${DEBEMAIL:-root@localhost}>#"
	)
	mkdir deb/DEBIAN
	for file in "$root"/packaging/debian/*; do
		sed "${values[@]}" "$file" >"deb/DEBIAN/${file##*/}"
	done
	chmod +x deb/DEBIAN/{postinst,prerm,postrm}

	local deb=$output/php$php-queuety_${version}_$architecture.deb
	dpkg-deb --root-owner-group -Zgzip --build deb "$deb" >/dev/null
	echo "$deb"
}

build_zip
build_deb

#!/usr/bin/env bash
# Caches conda-forge's MySQL server, which Debian does not package.

source "$(dirname "$0")/lib/common.sh"

[[ -x $mysql_home/bin/mysqld ]] && exit
command -v micromamba >/dev/null || die "running on MySQL needs micromamba on the PATH"
micromamba create --yes --quiet --prefix "$mysql_home" --override-channels --channel conda-forge mysql-server

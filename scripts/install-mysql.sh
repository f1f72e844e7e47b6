#!/usr/bin/env bash
# Caches conda-forge's MySQL server, which Debian does not package.

source "$(dirname "$0")/lib/common.sh"

install_from_conda "$mysql_home" mysqld mysql-server

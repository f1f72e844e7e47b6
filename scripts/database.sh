#!/usr/bin/env bash
# A private database server that lives in one folder, with stock settings.
#
# Usage: database.sh create <folder>                    DB=mysql picks MySQL over MariaDB
#        database.sh start <folder> [server options...]
#        database.sh stop|kill <folder>
#        database.sh sql <folder> <statements>
#
# The folder holds `socket`, `port`, `password` and `server.log`. The user `admin` may do anything;
# the user `wordpress` owns the databases whose names start with `wordpress`.

source "$(dirname "$0")/lib/common.sh"

action=${1:?action}
folder=${2:?folder}
shift 2

create() {
	mkdir -p "$folder"
	echo "${DB:-mariadb}" >"$folder/flavour"
	openssl rand -hex 16 >"$folder/password"
	# shellcheck disable=SC2016
	php -n -r 'echo substr( strrchr( stream_socket_get_name( stream_socket_server( "tcp://127.0.0.1:0" ), false ), ":" ), 1 );' >"$folder/port"
	openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost \
		-keyout "$folder/key.pem" -out "$folder/cert.pem" 2>"$folder/server.log"
	cat >"$folder/users.sql" <<-SQL
		CREATE USER IF NOT EXISTS admin IDENTIFIED BY '$(<"$folder/password")';
		CREATE USER IF NOT EXISTS wordpress IDENTIFIED BY '$(<"$folder/password")';
		GRANT ALL ON *.* TO admin WITH GRANT OPTION;
		GRANT ALL ON \`wordpress%\`.* TO wordpress;
	SQL

	# A starting server deletes the temporary tables in its tmpdir, even those of another server.
	local options=(--no-defaults --datadir="$folder/data" --user="$(id -un)" --tmpdir="$folder")
	case ${DB:-mariadb} in
	mariadb) mariadb-install-db "${options[@]}" --skip-test-db ;;
	mysql) "$mysql_home/bin/mysqld" "${options[@]}" --initialize ;;
	*) die "DB must be mariadb or mysql" ;;
	esac >>"$folder/server.log" 2>&1 || fail "could not create the database"
}

start() {
	local server=(mariadbd --no-defaults)
	[[ $(<"$folder/flavour") == mysql ]] && server=("$mysql_home/bin/mysqld" --no-defaults --mysqlx=OFF)

	# A session of its own keeps Ctrl-C from stopping the server before its clients.
	setsid "${server[@]}" --datadir="$folder/data" --user="$(id -un)" --tmpdir="$folder" \
		--socket="$folder/socket" --bind-address=127.0.0.1 --port="$(<"$folder/port")" \
		--ssl-cert="$folder/cert.pem" --ssl-key="$folder/key.pem" --init-file="$folder/users.sql" \
		"$@" </dev/null >>"$folder/server.log" 2>&1 &
	echo $! >"$folder/pid"
	wait_until 120 answers || fail "the database did not start"
}

answers() {
	has_ended "$(<"$folder/pid")" && fail "the database ended as it started"
	sql 'DO 1' 2>/dev/null
}

# end <signal>
end() {
	[[ -f $folder/pid ]] || return 0
	kill "-$1" "$(<"$folder/pid")" 2>/dev/null || true
	stop_process "$(<"$folder/pid")" 60
	# MySQL would take a killed server that nobody has reaped yet for the live owner of the lock.
	rm -f "$folder/pid" "$folder/socket.lock"
}

sql() {
	MYSQL_PWD=$(<"$folder/password") mariadb --no-defaults --socket="$folder/socket" --skip-ssl --user=admin --execute="$1"
}

fail() {
	tail -n 20 "$folder/server.log" >&2
	die "$1"
}

case $action in
create | start | sql) "$action" "$@" ;;
stop) end TERM ;;
kill) end KILL ;;
*) die "unknown action '$action'" ;;
esac

#!/bin/sh
# Makes the archive that upgrade_test.go opens: a working folder and its data directory, as a release left them.
# Usage: make.sh PATH_OF_THAT_RELEASE'S_PROGRAM ARCHIVE.tar.gz
# The passwords, the token and the encryption key in it were made for this test and guard nothing.
set -eu
program=$(realpath "$1")
archive=$(realpath "$2")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
millrace() { env -i PATH="$PATH" "$program" "$@"; }

cat > orders.yaml <<'END'
name: orders
steps:
  - {name: rows, read: {file: orders.csv, incremental: {cursor: at}}}
  - {name: history, write: {from: rows, connection: warehouse, table: history, mode: append}}
  - {name: changes, read: {file: orders.csv, incremental: {cursor: at, look_back: 1h}}}
  - name: current
    write: {from: changes, connection: warehouse, table: orders, mode: upsert, key: [id], latest_by: [at]}
END
cat > orders.csv <<'END'
id,at,amount
1,2024-01-01T08:00:00Z,1.5
2,2024-01-01T10:00:00Z,2.5
3,2024-01-01T10:00:00Z,
4,,4.5
END
millrace run orders.yaml

cat > copy.yaml <<'END'
name: copy
steps:
  - {name: rows, read: {connection: warehouse, table: history, incremental: {cursor: id, key: [id]}}}
  - {name: load, write: {from: rows, connection: warehouse, table: copy, mode: append}}
END
millrace run copy.yaml

printf 'n,region\n1,north\n2,south\n' > a.csv
millrace sandbox create drops
millrace sandbox upload drops a.csv
cat > drops.yaml <<'END'
name: drops
schedule: {cron: "0 2 29 2 *"}
steps:
  - {name: rows, read: {sandbox: "drops/*.csv", incremental: true}}
  - {name: load, write: {from: rows, connection: lake, path: drops, mode: append, partition_by: [region]}}
END
millrace job apply drops.yaml
echo '# The second version.' >> drops.yaml
millrace job apply drops.yaml
millrace job activate drops
millrace job trigger drops

# This run fails after its first append, so its cursor is unfinished.
printf 'open\n0\n' > gate.csv
millrace sandbox create gates
millrace sandbox upload gates gate.csv
cat > gated.yaml <<'END'
name: gated
steps:
  - {name: rows, read: {connection: warehouse, table: history, incremental: {cursor: id}}}
  - {name: first, write: {from: rows, connection: warehouse, table: before_gate, mode: append}}
  - {name: gate, read: {sandbox: gates/gate.csv}}
  - {name: is_open, check: {from: gate, condition: open = 1}}
  - {name: second, write: {from: rows, connection: warehouse, table: after_gate, mode: append}}
END
if millrace run gated.yaml; then exit 1; fi

millrace connection add shop mysql://reader:made-up-password@127.0.0.1:3306/shop
millrace secret set greeting made-up-secret
echo made-up-password-1 | millrace user add ada --role admin
echo made-up-password-2 | millrace user add vic --role viewer
millrace token create nightly --user ada --role editor > token.txt

tar --create --gzip --file "$archive" --owner 0 --group 0 --numeric-owner .

#!/usr/bin/env bash
# The main suite against MySQL 8.4, built with Oracle's client library.
source scripts/lib.sh

prefix=$(mysql_env)

# The library gets a folder to itself, or conda's OpenSSL and libstdc++ would shadow the system's.
library=$prefix/mysqlclient
mkdir -p "$library"
cp -au "$prefix"/lib/libmysqlclient.so* "$library"
sed "s|^libdir=.*|libdir=$library|" "$prefix/lib/pkgconfig/mysqlclient.pc" >"$library/mysqlclient.pc"

PKG_CONFIG_PATH=$library build build-mysql -DDIMID_MYSQL=mysqlclient
DIMID_MYSQLD=$prefix/bin/mysqld run_ctest

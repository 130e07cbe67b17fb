cmake_minimum_required(VERSION 3.22)
project(dimid VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Loads a MySQL star schema from many tasks at once, exactly once")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(DIMID_TESTS "Build the tests and examples" OFF)
option(DIMID_WERROR "Make warnings errors" ${DIMID_TESTS})
option(DIMID_FUZZ "Build the libFuzzer targets; needs clang" OFF)
set(DIMID_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(DIMID_MYSQL libmariadb CACHE STRING "The client library: libmariadb or mysqlclient")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Embed.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(deploy)

if(DIMID_TESTS OR DIMID_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(DIMID_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

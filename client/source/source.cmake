# What the sources need beyond the rest of dimid_client.
find_package(simdjson REQUIRED)
target_sources(dimid_client PRIVATE ${CMAKE_CURRENT_LIST_DIR}/json_walk.cpp)
target_link_libraries(dimid_client PRIVATE simdjson::simdjson)
dimid_use(dimid_client zlib libzstd)

pkg_check_modules(libcurl IMPORTED_TARGET GLOBAL libcurl>=7.83)
option(DIMID_HBASE "Read HBase through its REST gateway; needs libcurl" ${libcurl_FOUND})
if(DIMID_HBASE)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/source/hbase)
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${generated}/rest.pb-c.c ${generated}/rest.pb-c.h
    COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_LIST_DIR}/hbase rest.proto
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hbase/rest.proto)
  set_source_files_properties(${generated}/rest.pb-c.c PROPERTIES COMPILE_OPTIONS -w)
  file(GLOB hbase CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hbase/*.c)
  target_sources(dimid_client PRIVATE ${hbase} ${generated}/rest.pb-c.c)
  target_compile_definitions(dimid_client PRIVATE DIMID_HBASE)
  target_link_libraries(dimid_client PRIVATE PkgConfig::libcurl)
endif()

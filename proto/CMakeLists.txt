find_program(PROTOC_C protoc-c REQUIRED)
add_custom_command(
  OUTPUT dimid.pb-c.c dimid.pb-c.h
  COMMAND ${PROTOC_C} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR} dimid.proto
  DEPENDS dimid.proto)

add_library(dimid_proto STATIC dimid.pb-c.c dimid.pb-c.h)
target_compile_options(dimid_proto PRIVATE -w)
dimid_use(dimid_proto libprotobuf-c)

# dimid_embed(TARGET FILE...) compiles each file of the source tree into TARGET, as a terminated
# `const char embedded_PATH[]`: sql/001_schema.sql becomes embedded_sql_001_schema_sql.
function(dimid_embed target)
  foreach(path IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER embedded_${path} name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
    file(READ ${PROJECT_SOURCE_DIR}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    file(CONFIGURE OUTPUT ${name}.c CONTENT "const char ${name}[] = {${bytes} 0};\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  endforeach()
endfunction()

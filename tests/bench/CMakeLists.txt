# One program for each C file of drivers/. The benchmark builds those that it needs.
file(GLOB drivers CONFIGURE_DEPENDS drivers/*.c)
foreach(source IN LISTS drivers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE dimid_client)
endforeach()

# Found only where the benchmark's packages are installed.
pkg_check_modules(hiredis QUIET IMPORTED_TARGET hiredis)
if(hiredis_FOUND)
  target_link_libraries(bench_ids_redis PRIVATE PkgConfig::hiredis)
endif()

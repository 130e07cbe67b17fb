# NAME.c becomes bin/example_NAME, on the shared library as any other program would be.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE dimid::dimid)
endforeach()

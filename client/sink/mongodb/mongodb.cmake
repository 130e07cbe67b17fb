# The MongoDB sink: built if libmongoc is found, unless DIMID_MONGODB is OFF.
pkg_check_modules(MONGOC QUIET libmongoc-1.0>=1.17)
option(DIMID_MONGODB "Build the MongoDB sink; needs libmongoc" ${MONGOC_FOUND})
if(DIMID_MONGODB)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  dimid_plugin(mongodb ${sources})
  dimid_use(dimid_mongodb libmongoc-1.0)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}) # generated code
add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla -Wno-missing-field-initializers
  -fstack-protector-strong -ffunction-sections -fdata-sections
  "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>"
  $<$<BOOL:${DIMID_WERROR}>:-Werror>)
add_link_options(-Wl,--as-needed,--gc-sections)

if(DIMID_SANITIZE)
  add_compile_options(-fsanitize=${DIMID_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g -O1)
  add_link_options(-fsanitize=${DIMID_SANITIZE})
endif()
if(DIMID_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# dimid_use(TARGET MODULE...) builds TARGET and its users against pkg-config modules.
function(dimid_use target)
  foreach(module IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${module} name)
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${module})
    target_link_libraries(${target} PUBLIC PkgConfig::${name})
  endforeach()
endfunction()

# dimid_fixed_rpath(TARGET...) is for what gets installed. To rewrite its library path then, CMake
# would end it in an empty entry, and the built program would look in the current folder first.
function(dimid_fixed_rpath)
  set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                           INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# Each may use only what its own CMakeLists.txt links, and links only what stands before it here.
foreach(part support config history search build report machine state probe control bisect
             compare nightly proof narrow cli)
  add_subdirectory(${part})
endforeach()

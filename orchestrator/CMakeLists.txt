foreach(part model support config history search build report run cli)
  add_subdirectory(${part})
endforeach()

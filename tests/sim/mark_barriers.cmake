# cmake -DFROM=include -DTO=folder -P mark_barriers.cmake
# Copies the library's headers, with each barrier, wait and fence made removable at run time.
file(REMOVE_RECURSE "${TO}")
file(GLOB_RECURSE headers RELATIVE "${FROM}" "${FROM}/*.hpp")
foreach(header IN LISTS headers)
  file(READ "${FROM}/${header}" text)
  string(REGEX REPLACE "([a-z_{}.()]+\\.sync|backend::(sync_block|wait_for_copies|fence))\\(\\);"
         "(keeps_barrier(__FILE__, __LINE__) ? \\1() : void());" text "${text}")
  file(WRITE "${TO}/${header}" "${text}")
endforeach()

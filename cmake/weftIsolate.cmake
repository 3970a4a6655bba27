# Copies the ELF object INPUT, built for ISA, to OUTPUT, such that no other code reaches its
# instructions by accident.
#
# - The linker keeps one copy of each inline function and template instance, so baseline code could
#   end up calling a wide std::vector. They get names of their own, as do the virtual tables that
#   point to them. Variables keep their names: the program still has one of each.
# - Static initialisers leave the start-up list. weft/simd/dispatch/select.hpp runs them.
#
# With IS_ENGINE, INPUT is a library of weft::compiled. Its entry points, which carry the tag
# `compiled`, keep their names. It has no initialisers but a sanitizer's, which must run.

execute_process(COMMAND ${NM} --defined-only --portability ${INPUT}
  OUTPUT_FILE ${OUTPUT}.symbols COMMAND_ERROR_IS_FATAL ANY)

# W is a weak function. n names a group of sections, such as all forms of one constructor. _ZTH
# initialises a thread-local variable, and others find it by that name.
file(STRINGS ${OUTPUT}.symbols renames REGEX "^(_Z[^ ]+ [Wn]|[^ ]+ W|_ZT[VTC][^ ]+ V) ")
list(FILTER renames EXCLUDE REGEX "^_ZTH")
if(IS_ENGINE)
  list(FILTER renames EXCLUDE REGEX "B8compiled")
else()
  set(initialisers --rename-section .init_array=weft_init_${ISA})
endif()
list(TRANSFORM renames REPLACE "^([^ ]+) .*$" "\\1 \\1.${ISA}")
list(REMOVE_DUPLICATES renames)
list(JOIN renames "\n" renames)
file(WRITE ${OUTPUT}.symbols "${renames}\n")

execute_process(COMMAND ${OBJCOPY} --redefine-syms=${OUTPUT}.symbols
  ${initialisers} ${INPUT} ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)

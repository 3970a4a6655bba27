# Configures a user's PROJECT with weft as a subdirectory, and then with weft installed.
file(REMOVE_RECURSE ${WORK})
set(configure ${CMAKE_COMMAND} -G ${GENERATOR} -C ${SETTINGS} --no-warn-unused-cli -DWEFT_FETCH=OFF)
set(checked OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

execute_process(COMMAND ${configure} -S ${PROJECT} -B ${WORK}/subdirectory -DFROM_SOURCE=${WEFT} ${checked})
execute_process(COMMAND ${configure} -S ${WEFT} -B ${WORK}/weft -DBUILD_TESTING=OFF ${checked})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${WORK}/weft --prefix ${WORK}/prefix ${checked})
execute_process(COMMAND ${configure} -S ${PROJECT} -B ${WORK}/installed -Dweft_ROOT=${WORK}/prefix ${checked})

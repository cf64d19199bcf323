# `cmake --install`, and the packages that `cpack` makes.
include(GNUInstallDirs)

install(TARGETS worksync)
install(FILES systemd/worksync.service DESTINATION lib/systemd/system)
install(FILES config/worksync.yaml deploy/monitoring/alerts.yaml deploy/monitoring/dashboard.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/worksync)
install(FILES README.md ${PROJECT_BINARY_DIR}/NOTICES TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

# The program prints these itself. One built for another architecture runs under the emulator.
function(install_printed folder name)
  set(file ${PROJECT_BINARY_DIR}/printed/${name})
  install(CODE "file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
                execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:worksync> ${ARGN}
                                OUTPUT_FILE ${file} COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()
install_printed(bash-completion/completions worksync completion bash)
install_printed(zsh/vendor-completions _worksync completion zsh)
install_printed(zsh/site-functions _worksync completion zsh)
install_printed(fish/vendor_completions.d worksync.fish completion fish)
install_printed(man/man1 worksync.1 manual)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "worksync maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "light pull-mode agent for Karmada")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Applies the Works that a hub holds for one Kubernetes cluster, reports their status,
and keeps them in repair while the hub is away. It replaces karmada-agent.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
if(WORKSYNC_STATIC_SOURCES)
  string(REPLACE linux/ "" CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${build_platform})
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_STRIP_FILES ON)
endif()
# For a kubeconfig that names no authority of its own, and for change windows.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA cmake/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/cmake/rpm/post)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/cmake/rpm/preun)
# The host's strip may not know the architecture, and the program is stripped already.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{nil}\n%define _build_id_links none")
# Folders that other packages own.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/share/man /usr/share/man/man1 /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/share/zsh /usr/share/zsh/site-functions /usr/share/fish
    /usr/share/fish/vendor_completions.d)
include(CPack)

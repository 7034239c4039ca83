/* A name-service module with one account. glibc loads it as it loads the one for LDAP or SSSD. */

#include <nss.h>
#include <pwd.h>

enum nss_status _nss_directory_getpwuid_r(uid_t uid, struct passwd *entry, char *buffer,
                                          size_t size, int *error) {
    if (uid != 70001) {
        return NSS_STATUS_NOTFOUND;
    }
    *entry = (struct passwd){
        .pw_name = "ldap-user",
        .pw_passwd = "*",
        .pw_uid = uid,
        .pw_gid = uid,
        .pw_gecos = "",
        .pw_dir = HOME,
        .pw_shell = SHELL,
    };
    return NSS_STATUS_SUCCESS;
}

#!/bin/sh
# Wine, with addresses that are not random. Debian's has no preloader, so in one start of some 6,000
# Linux puts the heap where Windows keeps its shared user data, and the process dies at once.
if setarch -R true 2>/dev/null; then exec setarch -R wine "$@"; fi
exec wine "$@"

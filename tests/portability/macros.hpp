// The public headers, after the system headers that define common words as macros.
#include "dependencies.hpp"

#if __has_include(<X11/Xlib.h>)
#include <X11/Xlib.h>
#endif
#if __has_include(<termios.h>)
#include <termios.h>
#endif
#if __has_include(<sys/sysmacros.h>)
#include <sys/sysmacros.h>
#endif

// What <windows.h> leaves. Some of its macros are empty, which could hide a clash, so none is here.
#if !defined(_WIN32)
#define max(a, b) @
#define min(a, b) @
#define cdecl @
#define exception_code @
#define exception_info @
#define far @
#define hyper @
#define interface @
#define near @
#define pascal @
#define small @
#define ABSOLUTE @
#define CALLBACK @
#define CONST @
#define DELETE @
#define ERROR @
#define FAR @
#define IGNORE @
#define IN @
#define INFINITE @
#define NEAR @
#define OPTIONAL @
#define OUT @
#define PURE @
#define RELATIVE @
#define THIS @
#define VOID @
#define Yield() @
#else
#include <windows.h>
#endif

#include "public_headers.hpp"

#if !defined(_WIN32) && !(defined(max) && defined(min) && defined(small))
#error "weft must leave the user's macros defined"
#endif

"""The names that C++, its usual headers and our generated code reserve."""

import functools
import re
from collections.abc import Container
from pathlib import Path

RUNTIME_NAMESPACE = "opwright"

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue contract_assert decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned
    using virtual void volatile wchar_t while xor xor_eq
"""

# Those of the standard and POSIX headers, and those that compilers and build systems define.
_MACROS = """
    ACCESSPERMS ALLPERMS BUFSIZ CSIGNAL DEBUG DEFFILEMODE EOF FALSE FAPPEND FASYNC FFSYNC FIOGETOWN
    FIOSETOWN FNDELAY FNONBLOCK INFINITY MAXFLOAT MINSIGSTKSZ NAN NDEBUG NFDBITS NGREG NSIG NULL
    NZERO SIOCATMARK SIOCGPGRP SIOCSPGRP SOMAXCONN TRUE WCONTINUED WCOREDUMP WCOREFLAG WEOF WEXITED
    WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WNOHANG WNOWAIT WSTOPPED WSTOPSIG
    WTERMSIG WUNTRACED AF_DECnet L_ctermid L_cuserid L_tmpnam PF_DECnet P_tmpdir
    alloca assert assert_perror errno i386 issubnormal linux math_errhandling offsetof sa_handler
    sa_sigaction sched_priority setjmp sigmask sigsetjmp st_atime st_ctime st_mtime stderr stdin
    stdout strdupa strndupa unix va_arg va_copy va_end va_start
    E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD
    EBADMSG EBADR EBADRQC EBADSLT EBFONT EBUSY ECANCELED ECHILD ECHRNG ECOMM ECONNABORTED
    ECONNREFUSED ECONNRESET EDEADLK EDEADLOCK EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG
    EHOSTDOWN EHOSTUNREACH EHWPOISON EIDRM EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR EISNAM
    EKEYEXPIRED EKEYREJECTED EKEYREVOKED EL2HLT EL2NSYNC EL3HLT EL3RST ELIBACC ELIBBAD ELIBEXEC
    ELIBMAX ELIBSCN ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG ENAVAIL
    ENETDOWN ENETRESET ENETUNREACH ENFILE ENOANO ENOBUFS ENOCSI ENODATA ENODEV ENOENT ENOEXEC ENOKEY
    ENOLCK ENOLINK ENOMEDIUM ENOMEM ENOMSG ENONET ENOPKG ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS
    ENOTBLK ENOTCONN ENOTDIR ENOTEMPTY ENOTNAM ENOTRECOVERABLE ENOTSOCK ENOTSUP ENOTTY ENOTUNIQ
    ENXIO EOPNOTSUPP EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE
    ERANGE EREMCHG EREMOTE EREMOTEIO ERESTART ERFKILL EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH
    ESRMNT ESTALE ESTRPIPE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUCLEAN EUNATCH EUSERS EWOULDBLOCK
    EXDEV EXFULL
"""
_MACOS_MACROS = """
    DOMAIN HUGE OVERFLOW PLOSS SING TLOSS UNDERFLOW
    EAUTH EBADARCH EBADEXEC EBADMACHO EBADRPC EDEVERR EFTYPE ELAST ENEEDAUTH ENOATTR ENOPOLICY
    EPROCLIM EPROCUNAVAIL EPROGMISMATCH EPROGUNAVAIL EPWROFF EQFULL ERPCMISMATCH ESHLIBVERS
"""
_MACRO_FAMILIES = re.compile(
    r"""[A-Z][A-Z0-9]*(_+[A-Z0-9]+)+  # SIZE_MAX: by convention, all such names are macros
      | (SIG|POLL|SNAN)[A-Z0-9]*
      | (PRI|SCN)[diouxXbB](\d+|[A-Z]+\d*)
      | M_[A-Z0-9_]+(l|f\d*x?)
      | (be|le)\d\dtoh | hto(be|le)\d\d
      | (SYS|pthread_cleanup|sigev_notify)_\w*[^\W_]
      | si_(addr|addr_lsb|arch|band|call_addr|fd|int|lower|overrun|pid|pkey|ptr|status|stime
           |syscall|timerid|uid|upper|utime|value)
    """,
    re.VERBOSE,
)
_RESERVED = frozenset((_KEYWORDS + _MACROS + _MACOS_MACROS).split())

# What the runtime's headers or the compiler declare outside any namespace: the C library, mostly.
_GLOBALS = frozenset(Path(__file__).with_name("globals.txt").read_text(encoding="ascii").split())
MEMBERS = frozenset({"Attrs", "operation", "node"})
PARAMETERS = MEMBERS | {"scope", "attrs"}
CLASSES = PARAMETERS | {"Const", "Placeholder", "detail", "std"}


@functools.cache
def is_reserved(name: str) -> bool:
    return name in _RESERVED or _MACRO_FAMILIES.fullmatch(name) is not None


def identifier(name: str, *taken: Container[str]) -> str:
    while is_reserved(name) or any(name in names for names in taken):
        name += "_"
    return name


def namespace(name: str) -> str:
    """A namespace cannot share its name with a function, a type or a variable."""
    return identifier(name, _GLOBALS)


def class_name(name: str) -> str:
    return "AttrsOp" if name == "Attrs" else identifier(name, CLASSES)


def header_name(group: str) -> str:
    stem = group.replace(".", "_")
    return f"{stem}__ops.h" if stem.lower() == "standard" else f"{stem}_ops.h"

"""What the worker needs of Windows, and Python does not wrap."""

import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os
    from ctypes import wintypes

    _GENERIC_READ = 0x80000000
    _SHARE_ALL = 7  # reading, writing and deleting
    _OPEN_EXISTING = 3
    _ERROR_BROKEN_PIPE = 109

    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateFileW.restype = wintypes.HANDLE

    def open_shared(path: str) -> int:
        """Open for reading. Unlike `os.open`, this can open a file that goes when it is closed."""
        if "\0" in path:  # as `os.open` says; ctypes would raise an error of its own
            raise ValueError("embedded null character")
        access = wintypes.DWORD(_GENERIC_READ)
        handle = _kernel32.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    def has_no_writer(descriptor: int) -> bool:
        """Of a pipe. This waits while another thread reads, which then sees the end itself."""
        handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
        is_open = _kernel32.PeekNamedPipe(handle, None, 0, None, None, None)
        return not is_open and ctypes.get_last_error() == _ERROR_BROKEN_PIPE

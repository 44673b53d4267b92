"""The 23 JVM events of the Lucretius paper, and the column that each has in a trace."""

_PROBES = """
    thread__park thread__sleep gc vmops safepoint method__compile
    compiled__method__load compiled__method__unload
    SetIntField SetByteArrayRegion NewStringUTF NewString GetStringLength GetObjectClass
    GetMethodID GetObjectArrayElement CallVoidMethod CallObjectMethod IsInstanceOf GetEnv Throw
    ReleaseIntArrayElements GetByteArrayElements
"""
# A trace's own `gc` column names the collector.
EVENT_COLUMNS = {event: event for event in _PROBES.split()} | {"gc": "gc_pauses"}

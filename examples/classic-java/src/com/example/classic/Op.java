package com.example.classic;

/** Marks the classes that wrap an operation. */
public interface Op {}

package io.saltpan.internal.request;

import io.saltpan.CallOptions;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * What a user asked for, in a form that serves the blocking method and its async twin alike.
 *
 * @param work fetches or writes raw values
 * @param finish maps them, on the caller's thread or the callback executor
 */
public record Task<R, T>(
    Route route,
    Operation operation,
    CallOptions options,
    Function<Call, CompletableFuture<R>> work,
    Function<R, T> finish) {}

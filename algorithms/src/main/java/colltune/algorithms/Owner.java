package colltune.algorithms;

/** The component that gets a call first. Each has a rules file of its own, and han can pass a call on to tuned. */
public enum Owner {
    TUNED,
    HAN
}

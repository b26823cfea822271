package colltune.decide;

import java.util.Locale;

/** Why the default stays in a range of message sizes. */
public enum KeptReason {
    /** Every other choice was slower. */
    DEFAULT_WON,
    /** Another choice was as fast, or gained too little for a rule. */
    TIE,
    /** Another choice may be faster, but its gain did not stand out from the noise, or did not hold in fresh launches. */
    TOO_NOISY,
    /** The fastest choice is one that this set may not hold. */
    UNSAFE,
    /** The fastest choice loses in another calling style or layout, at other message sizes, or as a step of another call. */
    LOSES_ELSEWHERE,
    NOT_MEASURED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
